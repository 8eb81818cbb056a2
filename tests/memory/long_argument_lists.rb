# A list of arguments that is too long for a stack reaches every kind of callee whole. (modes: default, interpreted, eager, tiered)
LONG = (1..100_000).to_a.freeze
def digest(list) = [list.size, list.first, list[600], list[-600], list.last, list.grep(Integer).sum]
def rest(*all) = digest(all)
def around(first, second = nil, *middle, last, key: nil) = [first, second, digest(middle), last, key]
def relay(_first, ...) = around(...)
def pair(_one, _two) = nil
class Base; def initialize(*all) = @all = all; attr_reader :all; def method_missing(name, *all) = [name, all.size]; end
class Child < Base; def initialize(first, *others) = super; end
ruby2_keywords def delegate(*all) = around(*all)
def give = yield(*LONG)
def give_one = yield(LONG)

def run
  p rest(*LONG), rest(0, *LONG, :middle, *LONG, :end), around(*LONG, key: 1), relay(*LONG, key: 2), delegate(*LONG, key: 3)
  p digest(Child.new(*LONG).all), Base.new.ghost(*LONG), send(:rest, *LONG), method(:rest).call(*LONG)
  p give { |*all| digest(all) }, give { |a, b| [a, b] }, give { |*, z| z }, give_one { |_a, *all| digest(all) }
  p digest([].push(*LONG, key: 4)), digest(LONG.values_at(*LONG)), digest(:push.to_proc.call([], *LONG))
  p instance_exec(*LONG) { |*all| digest(all) }, digest(Enumerator.new { _1.yield(*LONG) }.first)
  p eval("proc { |#{Array.new(700) { "a#{_1}" }.join(", ")}| [a0, a511, a512, a699] }").call(*LONG.first(5000))
  [-> { pair(*LONG) }, -> { 1.succ(*LONG) }, -> { Base.new.all(*LONG) }, -> { Object.new.absent(*LONG) }].each do |call|
    call.call
  rescue ArgumentError => e
    p e.message
  rescue NoMethodError => e
    p digest(e.args)
  end
end
run
