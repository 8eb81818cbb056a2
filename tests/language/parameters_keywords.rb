# Keywords bind by name; missing and unknown ones are listed.
require_relative "../support/attempt"

def box(width:, height:, depth: 1) = [width, height, depth]
attempt { box(height: 2, width: 1) }
attempt { box(depth: nil, **{ width: 1, height: 2 }) }
attempt { box }
attempt { box(width: 1) }
attempt { box(width: 1, height: 2, colour: 3) }
attempt { box(width: 1, height: 2, colour: 3, "size" => 4) }
