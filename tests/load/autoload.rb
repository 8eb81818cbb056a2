# An autoload requires its file at the first read, and only once.
require_relative "../support/attempt"

module Shelf
  autoload :Book, File.join(__dir__, "fixtures/book")
  autoload :Absent, "no/such/file"
end
p Shelf.autoload?(:Book).class, defined?(Shelf::Book)
p Shelf::Book, Shelf.autoload?(:Book), require_relative("fixtures/book")
attempt { Shelf::Absent }
Error = Class.new(StandardError)
Shelf.autoload :Error, File.join(__dir__, "fixtures/error")
p Shelf::Error.superclass
