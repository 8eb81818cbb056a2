# The engine is Ruby, to RubyGems and Bundler too.
require "bundler"

p RUBY_ENGINE, RUBY_ENGINE_VERSION == RUBY_VERSION, Gem.ruby_engine, Bundler.current_ruby.mri?
p $LOADED_FEATURES.grep(%r{enc/(encdb|trans/transdb)\.so\z}).size
