# Data names the members that are missing before any that it does not have.
Point = Data.define(:x, :y)
[{ z: 1 }, { x: 1, z: 1 }, { w: 1, z: 1 }, { x: 1, y: 1, z: 1 }, { "x" => 1, z: 2 }].each do |given|
  Point.new(**given)
rescue ArgumentError => error
  puts error.message
end
