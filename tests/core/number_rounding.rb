# Rounding honours the number of places and the treatment of ties.
require_relative "../support/attempt"
attempt { [25.round(-1), 25.round(-1, half: :even), -25.round(-1, half: :down), 15.floor(-1), -15.ceil(-1), -15.truncate(-1), 5.round(-30), 5.round(2)] }
attempt { [2.5.round, -2.5.round, 2.5.round(half: :even), 2.5.round(half: "down"), 0.49999999999999994.round, 1e20.round, 1234.5.round(-2)] }
attempt { [2.675.round(2), 5.015.round(2), 0.285.round(2), 1.005.round(2), 2.345.round(2, half: :even), 1e-10.round(3), -0.001.round(1), 0.1.round(20)] }
attempt { [291.4.floor(5), 291.39999999999998.floor(6), (0.1 + 0.2).ceil(1), 0.29.floor(2), -1.15.truncate(1), -0.01.ceil(1), 12.34.ceil(-1), 3.14159.floor(3)] }
attempt { [3.5r.round, 3.5r.round(half: :down), -3.5r.floor, (22 / 7r).round(2), (22 / 7r).ceil(-1), (-22 / 7r).truncate(1)] }
attempt { 1.5.round(half: :sideways) }
attempt { Float::NAN.round }
attempt { Float::INFINITY.floor }
attempt { 1.round(2**40) }
