# A pattern that must match says why it did not.
require_relative "../support/attempt"

p((1 in String), (1 in ^(2 - 1)))
attempt { 1 => String }
attempt { [1, 2] => [_] }
attempt { { a: 1 } => { b: } }
attempt { 1 => [_] }
attempt do
  case [5].first
  in 1 then :one
  in 2 then :two
  end
end
