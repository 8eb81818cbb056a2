# A Data needs every member, and never changes.
require_relative "../support/attempt"
Size = Data.define(:width, :height)
Padded = Data.define(:width, :margin) { def initialize(width:, margin: 1) = super }
size = Size.new(1, 2)
attempt { [size, Size[height: 1, width: 2], size.with(height: 5), Padded.new(3), size.to_h, Size.members, size.frozen?, size.dup.frozen?, Data.define.new, size == Size.new(1, 2)] }
attempt { Size.new(1) }
attempt { Size.new(1, 2, 3) }
attempt { Size.new(width: 1, height: 2, depth: 3) }
attempt { size.with(1) }
attempt { Data.define(:a=) }
attempt { Data.new }
