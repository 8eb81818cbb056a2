# A FrozenError names the object's own class, by that class's `to_s`.
require_relative "../support/attempt"

attempt { (+"text").tap(&:singleton_class).freeze << "more" }
labelled = Class.new do
  def self.to_s = "Label"
  def inspect = "one"
end
attempt { labelled.new.freeze.instance_variable_set(:@a, 1) }
attempt { Object.new.clone(freeze: labelled.new) }
