# `case` asks each candidate's `===` in order.
SMALL = [2, 3].freeze
def classify(value)
  case value
  when 1, :one, "one" then :literal
  when *SMALL then :listed
  when 4..9 then :range
  when /\Aa(.)/ then $1
  when Integer, nil then :class_or_nil
  when ->(v) { v == [] } then :lambda
  end
end
def literal(value) = case value when 1 then :integer when "a" then :string else :other end
p [1, :one, "one", 3, 4.5, "ab", 10, nil, [], {}].map { classify(it) }
p [1, 1.0, "a", :a].map { literal(it) }
