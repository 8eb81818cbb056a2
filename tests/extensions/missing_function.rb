# An extension that needs a function that is missing fails to load, with its name.
require_relative "../support/extension"

2.times do
  require_extension "incomplete.c"
rescue LoadError => e
  p e.message[/undefined symbol: \w+/]
end
p respond_to?(:incomplete, true), $LOADED_FEATURES.grep(/incomplete/)
