# C is told of each new object and its line, even of one that compiled code would not make.
require_relative "../support/extension"
require_extension "tools.c"

Shortlived = Class.new
Kept = Class.new

def work
  Shortlived.new
  $kept = Kept.new
end

5000.times { work }
p(objects_made { 2.times { work } })
p(objects_made { Thread.new { work }.join }.select { it[0] == Kept })
p(objects_made { nil })
