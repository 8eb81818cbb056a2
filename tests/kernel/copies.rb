# `clone` keeps singleton methods and frozenness; `dup` keeps neither.
require_relative "../support/attempt"

class Note
  LIMIT = 1
  def initialize = @text = "a"
  def initialize_copy(_) = @text = @text.succ
  def limit = LIMIT
  def self.kind = :note
end
note = Note.new
def note.extra = @text
note.freeze
p note.clone.extra, note.clone.frozen?, note.clone(freeze: false).frozen?, note.dup.frozen?, note.dup.singleton_methods
attempt { 1.clone(freeze: false) }
copy = Note.dup
p copy.kind, copy.new.limit, copy.new.is_a?(Note), copy.name
