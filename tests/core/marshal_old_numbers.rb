# Marshal reads a Rational or Complex that was written as an object with instance variables.
require_relative "../support/attempt"

def load_object(name, fields)
  body = fields.flat_map { |pair| pair.map { Marshal.dump(it)[2..] } }
  Marshal.load(["\x04\bo", Marshal.dump(name)[2..], Marshal.dump(fields.size)[3..], *body].join)
end

attempt { load_object(:Rational, "@denominator": 4, "@numerator": 3) + 1 }
attempt { load_object(:Complex, "@real": 1, "@image": 2) * 2 }
attempt { load_object(:Rational, "@numerator": 3, "@denominator": 0) }
attempt { load_object(:Rational, "@numerator": 3) }
