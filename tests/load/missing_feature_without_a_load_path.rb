# With an empty load path, a LoadError still names the feature that was asked for.
$LOAD_PATH.clear
begin
  require "no_such_feature"
rescue LoadError => e
  p e.path
end
