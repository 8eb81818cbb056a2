# External iteration tells no value from nil, and several values from one Array, and starts again after an error.
def source = Enumerator.new { |out| out.yield; out.yield(nil); out.yield([1, 2]); out.yield(1, 2); out.yield([]) }
%i[next next_values].product(%i[peek peek_values]) do |take, look|
  steps = source
  p Array.new(5) { [steps.send(look), steps.send(take)] }
end

steps = source
3.times { steps.next }
steps.peek << 3
steps.peek_values << 4
p steps.next

runs = 0
failing = Enumerator.new { |out| out << runs += 1; raise "broken" }
p Array.new(4) { failing.next rescue $!.message }
p((source.freeze.next rescue $!.class), (source.tap(&:peek).freeze.next rescue $!.class))
