# Collections that contain themselves print, compare and hash.
require_relative "../support/attempt"
def cyclic_array = [1].tap { _1 << _1 }
def cyclic_hash = {}.tap { _1[:self] = _1 }
Node = Struct.new(:link)
def cyclic_struct = Node.new.tap { _1.link = _1 }
attempt { [cyclic_array, cyclic_hash, cyclic_struct, Set.new.tap { _1 << _1 }] }
attempt { [cyclic_array == cyclic_array, cyclic_hash.eql?(cyclic_hash), cyclic_struct == cyclic_struct, cyclic_array <=> cyclic_array] }
attempt { [cyclic_array.hash == [1, cyclic_array].hash, cyclic_hash.hash == cyclic_hash.hash, cyclic_array.flatten(1).size] }
attempt { cyclic_array.flatten }
attempt { cyclic_array.join }
