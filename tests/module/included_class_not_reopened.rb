# `class` and `module` at the top level make new ones, even if a module included in Object has that name.
module Library
  class Node; end
  module Tools; end
end
include Library

class Node; end
module Tools; end
p Node, Library::Node, Tools, Library::Tools
