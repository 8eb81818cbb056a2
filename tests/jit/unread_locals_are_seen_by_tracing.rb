# A TracePoint that is enabled under a hot method finds its variables as they were, read or not.
Point = Struct.new(:x, :y)
TRACE = TracePoint.new(:return) do |point|
  next unless point.method_id == :work

  point.disable
  p point.binding.local_variables.to_h { [_1, point.binding.local_variable_get(_1)] }
end

def work(given, optional = nil, limit)
  text = "literal"
  index = 0
  while (index += 1) < limit
    point = Point.new(index, index * 0.5)
    half = index / 2.0
    odd = [index, "odd"] if index.odd?
    TRACE.enable if given == :now && index == 5
  end
  TRACE.enable if given == :after
end

%i[now after].each do |moment|
  40.times { work(_1, 10) }
  work(moment, 10)
  40.times { work(_1, 1 + _1 % 3) }
  work(moment, 1)
end
