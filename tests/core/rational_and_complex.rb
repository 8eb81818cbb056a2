# Rationals stay exact, and Complex numbers keep the kind of their parts.
require_relative "../support/attempt"
attempt { [1 / 3r + 1 / 6r, 2r / -4, 1 - 1 / 3r, (2 / 3r)**-2, 1 / 2r + 0.25, (7 / 2r).divmod(1), (7 / 2r) % -1, 1 / 2r <=> 0.5, 2r == 2, 3.quo(6)] }
attempt { [0.75.to_r, 0.3.rationalize, 3.14.rationalize(0.01), (1 / 3r).to_f, { 1 / 2r => :half }[2 / 4r], 1.5r.to_s, 1r.frozen?] }
attempt { [(1 + 2i) * (3 - 1i), (1 + 2i) / (3 + 4i), (1 + 2i)**2, (1 + 2i)**-1, (3 + 4i).abs, 1.5i.conj, 2 - 1i, (-4)**0.5, Complex.polar(2, Math::PI), 1 + 0i == 1] }
attempt { Rational(1, 0) }
attempt { 1i.to_i }
attempt { 1i > 0 }
