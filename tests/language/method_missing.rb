# `method_missing` gets the name, arguments and block, until the method is defined.
require_relative "../support/attempt"

class Ghost
  def method_missing(name, *list, **keys, &block) = name.start_with?("get") ? [name, list, keys, block&.call] : super
  def respond_to_missing?(name, _private) = name.start_with?("get")
  def bare = unknown
end
ghost = Ghost.new
fetch = -> { ghost.get_it(1, a: 2) { 3 } }
p fetch.call, ghost.respond_to?(:get_it), ghost.respond_to?(:other), ghost.method(:get_more).call(1)
attempt { ghost.other }
attempt { ghost.bare }
def ghost.get_it(*) = :real
p fetch.call
