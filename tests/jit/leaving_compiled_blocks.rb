# `return`, `break`, `throw` and exceptions pass through compiled frames, running each `ensure` on the way.
class Walker
  def initialize = @cleanups = 0
  attr_reader :cleanups

  # Too polymorphic to be inlined, so each block is compiled by itself.
  def walk(list, &) = list.__send__([:each, :reverse_each, :each_entry].sample(random: Random.new(list.size)), &)

  def guarded(list, &)
    walk(list, &)
  ensure
    @cleanups += 1
  end

  def find(list) = walk(list) { return _1 * 2 if _1 == 2 }.size
  def stop(list) = guarded(list) { break -_1 if _1 == 2 }
  def throwing(list) = catch(:found) { walk(list) { throw :found, 5 if _1 == 2 } }
  def escaping(list) = walk(list) { |item| return -> { item } if item == 2 }.call
  def orphan = proc { return 1 }
end

walker = Walker.new
p Array.new(3000) { |index|
  list = [2] + [7] * (index % 3)
  orphaned = begin
    walker.orphan.call
  rescue LocalJumpError => error
    error.message
  end
  [walker.find(list), walker.stop(list), walker.throwing(list), walker.escaping(list).call, orphaned]
}.uniq, walker.cleanups
