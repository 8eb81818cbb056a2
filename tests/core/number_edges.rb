# Powers that stay exact, text at the ends of the Floats, and what the conversion functions refuse.
require_relative "../support/attempt"
p Complex(0, -1)**(10**30 + 1), Complex(3, -3)**5, Complex(2, 2)**-3, Complex(0, 1.5)**2, 1**-3, (-1)**-(2**70 + 1)
p Float("0x3#{"0" * 300}p-1200"), Rational("5e-#{"9" * 30}")
p Math.cbrt(-3), Math.cbrt(27), Complex(1, 2).inspect.encoding, Float(Float::NAN).equal?(Float::NAN)
wide = "1".encode("UTF-16LE")
%i[Integer Float Rational Complex].each { |function| attempt { send(function, wide, exception: false) } }
attempt { "5e#{"9" * 30}".to_r }
attempt { Integer("7", "8") }
attempt { Rational(1, exception: 1) }
attempt { Complex(:one, 1, exception: false) }
attempt { 1.5.round(half: "up".encode("UTF-16LE")) }
attempt { 0x110000.chr("UTF-8") }

Odd = Class.new do
  def self.to_s = "an odd thing"
end
attempt { 1 < Odd.new }
attempt { Time.at(Odd.new) }

def Warning.warn(message, **) = puts(message[/warning: .*/])
$VERBOSE = true
p (10**400).to_f, 1.5 * -(10**400), "1e999".to_f, Float("0.#{"0" * 400}1"), "0e999".to_f
$VERBOSE = nil

class Float
  alias / quo
end
p((1.0.quo(2) rescue $!.class))
