# The body of define_method, and a Proc in a constant, keep their variables, self, block, return and backtrace when hot.
class Counter
  total = 0
  define_method(:add) { |amount = 1| total += amount }
  define_method(:total) { total }
  define_method(:first_even) { |list| list.each { return it if it.even? } && nil }
  define_method(:passing) { |&block| block.call(__method__) }
  define_method(:fail_on) { |number| 10 / number }
  RESET = -> { total = 0 }

  def self.yielder = proc { yield it }
  DOUBLE = yielder { it * 2 }
  SELF = -> { self }
  PAD = proc { |a, b| [a, b] }
  def self.orphan = proc { return 1 if it }
  ORPHAN = orphan
end

def work(counter, number)
  counter.add
  counter.add(number.to_f)
  [counter.total, counter.first_even([1, number]), counter.passing { it }, Counter::DOUBLE.(number), Counter::SELF.(),
   Counter::PAD.(number, 1, 2), Counter::PAD.([number, 3]), Counter::ORPHAN.(number < 0), counter.fail_on(number)]
end

counter = Counter.new
p Array.new(3000) { work(counter, it + 1) }.last(2)
Counter::RESET.()
p work(counter, 5)
[0, -1].each do |number|
  work(counter, number)
rescue ZeroDivisionError, LocalJumpError => error
  p error.class, error.backtrace_locations.first(3).map(&:label)
end

def shared_with_running_frame
  seen = 0
  Object.const_set(:BUMP, -> { seen += 1 })
  (1..5000).sum { before = seen; BUMP.(); seen - before }
end
p shared_with_running_frame
