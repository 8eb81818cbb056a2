# A subclass of Set has its own add, delete and include? called by the other methods, unless it is a CoreSet.
module Logged
  %i[add delete include?].each { |name| define_method(name) { |element| print("#{name}(#{element}) ") || super(element) } }
end

class Loud < Set
  include Logged
end

class Quiet < Set::CoreSet
  include Logged
end

calls = [[:add?, 3], [:delete?, 1], [:&, [1, 5]], [:^, [1, 5]], [:==, Set[1, 2]], [:>=, Set[1]], [:<=>, Set[1, 2, 3]],
         [:intersect?, [2]], [:merge, Set[7]], [:subtract, [2]], [:replace, 4..5], [:flatten]]
[Loud, Quiet].each do |kind|
  calls.each { |call| p kind[1, 2].send(*call) }
  %i[select! reject! classify].each { |name| p kind[1, 2].send(name, &:odd?) } if kind == Loud
end
pp Loud[1]
p Set[1, 2, 3].divide { |a, b| a % 3 + 1 == b }, Set[1, 2, 5, 3, 6].divide { |a, b| (a - b).abs == 1 }
