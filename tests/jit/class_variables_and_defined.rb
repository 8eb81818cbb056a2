# Hot code sees a class variable that is overtaken or frozen, and what `defined?` asks about come and go.
class Base; end
module Mixin; @@count = :mixin; end

class Tally < Base
  @@count = 0
  def bump = @@count += 1
  def memo = defined?(@memo) ? @memo : @memo = ::String.name
  def asks = [defined?(helper), defined?(self.hidden), defined?(@absent)]
  def pattern(text) = /#{text}/o
  def helper; end
  private def hidden; end
end

def show(tally) = p(Array.new(2000) { [(tally.bump rescue $!.class), tally.memo, Tally.new.memo, tally.asks, tally.pattern(it)] }.last)

tally = Tally.new
show(tally)
Tally.remove_method(:helper)
tally.instance_variable_set(:@absent, nil)
Tally.class_variable_set(:@@count, 10)
show(tally)
Base.class_variable_set(:@@count, 0)
show(tally)
Base.remove_class_variable(:@@count)
show(tally)
Tally.freeze
show(tally)
Base.include(Mixin)
show(tally)
