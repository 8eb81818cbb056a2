# A Float that is an object is still that object after compiled code has handled it, which matters most for NaN.
def chosen(flag, other) = (value = flag ? Float::NAN : other * 2.0; [Float::NAN].include?(value))
def computed(zero) = (value = zero / zero; list = [value]; list.hash; list.include?(value))

def least(values, start)
  best = start
  return if best < 0.0

  index = -1
  best = values[index] * 1.0 if values[index] * 1.0 < best while (index += 1) < values.size
  best
end

p(Array.new(200) { [chosen(_1.even?, 1.5), computed(0.0)] }.uniq)
p(Array.new(200) { least([2.0, 3.0] * (_1 % 3), _1 < 150 ? 9.5 : Float::INFINITY) }.map { _1.equal?(Float::INFINITY) }.tally)

def shared(round) = (value = 0.0 / (round - round); other = round.odd? ? value : 1.0; [value].include?(other))

def carried(zero)
  first = second = 1.0
  index = 0
  first = second = zero / zero while (index += 1) < 8
  [first].include?(second)
end
p(Array.new(200) { [shared(_1), carried(0.0)] }.uniq)
