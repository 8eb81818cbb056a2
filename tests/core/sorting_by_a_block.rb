# `sort` with a block orders any number of elements, and leaves the receiver alone if the block does not finish.
random = Random.new(3)
p((0..40).all? { |size| Array.new(size) { random.rand(20) }.then { it.sort { |a, b| b <=> a } == it.sort.reverse } })
list = Array.new(700) { random.rand(1000) }
copy = list.dup
p list.sort { |a, b| (a - b) * 2**70 } == list.sort, list.sort { |a, b| (a - b) / 2.0 } == list.sort
p list.sort! { break :stopped }, list == copy
p((list.sort! { nil } rescue $!.class), list == copy)
p(([2, 1].freeze.sort! { |a, b| a <=> b } rescue $!.class))
p [3, 1, 2].sort(&:<=>), [3, 1, 2].sort!(&->(a, b) { b <=> a }), Class.new(Array).new([2, 1]).sort { |a, b| a <=> b }.class
