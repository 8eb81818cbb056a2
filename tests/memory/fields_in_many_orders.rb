# Instances keep their variables, in order, however many different sets of them their class has seen.
random = Random.new(1)
names = Array.new(12) { :"@field#{_1}" }
type = Class.new
p(Array.new(1500) do |index|
  chosen = [*names.shuffle(random:).first(6), :"@own#{index}"]
  object = type.new
  chosen.each { object.instance_variable_set(_1, index) }
  object.instance_variables == chosen && chosen.all? { object.dup.instance_variable_get(_1) == index }
end.uniq)
