# A wrong count is reported with the range that the method takes.
require_relative "../support/attempt"

def none = 0
def two(a, b) = [a, b]
def ranged(a, b = 1) = [a, b]
def keyed(a, key:) = [a, key]
attempt { none(1) }
attempt { two(1) }
attempt { two(1, 2, 3) }
attempt { ranged }
attempt { ranged(1, 2, 3) }
attempt { keyed }
attempt { keyed(1, 2, key: 3) }
