# Compiled calls to Procs, lambdas and methods made by define_method bind and return as the interpreter's do.
class Counter
  step = 2
  define_method(:add) { |number, extra = 0, *rest, by: step| number + extra + rest.size + by }
  define_method(:early) { |number| next :next if number == 1; return :return if number == 2; self.class }
  define_method(:with_block) { |&block| block.call(step) }
end

callables = [->(a, b) { return a - b }, proc { |a, b| next a * b }, proc { |a| a }, :+.to_proc, 10.method(:pow).to_proc,
             ->(a, b) { [1].each { return a + b + _1 } }]
counter = Counter.new
results = Array.new(3000) do |index|
  [callables[index % callables.size].call(index % 7, 3), counter.add(index % 2), counter.add(1, 2, 3, by: 0),
   counter.early(index % 3), counter.with_block { _1 + 1 }]
end
p results.tally.sort_by(&:inspect).first(12), results.hash == results.dup.hash

def strict(callable) = callable.call(1, 2)
2000.times { strict(->(a, b) { a + b }) }
begin
  strict(->(a) { a })
rescue ArgumentError => error
  p error
end
