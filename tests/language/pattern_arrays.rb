# Array and find patterns match by length and position, through `deconstruct`.
Pair = Struct.new(:left, :right)
def match(value)
  case value
  in [] then :empty
  in Pair[left, ^left] then [:twins, left]
  in [Integer | Float => n] if n > 0 then [:positive, n]
  in [first, [*inner], *rest] then [first, inner, rest]
  in [*before, :mark, after, *] then [before, after]
  else :none
  end
end
[[], Pair.new(1, 1), Pair.new(1, [2]), [1.5], [-1], [1, 2, :mark, 3, 4], 5].each { p match(it) }
