# A TracePoint with a target hears a method that was inlined, and shows its frame on the event's line.
def half(number)
  [number,
   2].min
end

def sum_halves(count)
  (1..count).sum { |number| half(number) }
end

p sum_halves(5000)
places = Hash.new(0)
point = TracePoint.new(:line, :return) { places[[it.event, it.lineno, caller_locations(1, 1).first.lineno]] += 1 }
p point.enable(target: method(:half)) { sum_halves(5000) }
p sum_halves(5000), places
