# Hash patterns match by key, through `deconstruct_keys`.
class Point
  def deconstruct_keys(keys)
    p keys
    { x: 1, y: 2 }
  end
end
def match(value)
  case value
  in {} then :empty
  in { name: String => name, **nil } then [:only, name]
  in { name:, **rest } then [name, rest]
  in { size: 1.. | nil } then :sized
  else :none
  end
end
[{}, { name: "a" }, { name: "a", age: 1 }, { size: nil }, { size: 0 }, 1].each { p match(it) }
Point.new => { x:, y: }
p [x, y]
