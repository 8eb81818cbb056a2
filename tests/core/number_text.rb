# Numbers print and parse as Ruby spells them.
require_relative "../support/attempt"
attempt { [1.0, 100.0, 1e15, 1e16, 1.5e-4, 1e-5, -0.0, 1 / 3.0, 123456789.125, 5e-324, Float::MAX, 0 / 0.0, -1 / 0.0] }
attempt { [255.to_s(2), -255.to_s(36), (2**64).to_s(16), -(2**62).to_s(2).size, 65.chr, 200.chr, 0x20ac.chr("UTF-8"), 1.to_s.encoding] }
attempt { ["12abc", " -1_000", "1__0", "0x1f", "+7", "_1", "", "9" * 25, "0d12", "- 1"].map(&:to_i) + ["0x1f".hex, "0b11".oct, "17".oct, "z".to_i(36), "0b1".to_i(16)] }
attempt { ["1.5e3x", ".5", "1.", "1e", "1_0.2_5", "-", "0x1p3", "1.e2", "Infinity"].map(&:to_f) }
attempt { ["0x1f", "0b11", "017", "0o17", " 12 ", "1_2", "-0", "0", "0_8", "1_", "1.5", "", "0x", "0x_1"].map { Integer(_1, exception: false) } }
attempt { [Integer("ff", 16), Integer(3.9), Integer(7r / 2), Float("1e3"), Float("0x1.8p1"), Float(" 1_0.5 "), Float(2), Float("x", exception: false)] }
attempt { ["1/3", "1.25", "-2e-2", "1.5/2x", "x", " 3_0/4"].map(&:to_r) + [Rational("2/6"), Rational(1.5, "1/2"), Rational("x", exception: false)] }
attempt { ["1+2i", "-i", "1.5e1-1/2i", "3x", "1@0", "x"].map(&:to_c) + [Complex("2j"), Complex(1, Complex(0, 1))] }
attempt { Integer("12x") }
attempt { Integer(nil) }
attempt { Integer(1, 2) }
attempt { Integer("1\0") }
attempt { Float("1x") }
attempt { Float(:a) }
attempt { Rational("1/x") }
attempt { 1.to_s(37) }
attempt { 256.chr }
