# Integers behave as endless two's complement bit strings.
require_relative "../support/attempt"
attempt { [5 & -2, 5 | -8, 5 ^ -1, ~(2**64), -(2**64) & (2**70 - 1), -(2**64) | 5, (2**64) ^ -3] }
attempt { [1 << 62, 1 << 64, -1 >> 100, 5 << -1, 5 >> -62, -(2**70) - 1 >> 69, 0 << 2**70, 5 >> 2**70, 1 << 2.9] }
attempt { [5[0], 5[1], -5[100], 5[-1], (2**70)[70], 0b110110[1, 3], 0b110110[1..3], 0b110110[2..], 4[..1]] }
attempt { [255.bit_length, -256.bit_length, (2**64).bit_length, 1.size, (2**64).size, 6.allbits?(2), 6.anybits?(1), 6.nobits?(1), (2**64).even?] }
attempt { 1 << 2**70 }
attempt { 1 & 1.5 }
attempt { 5[..2] }
