# `transfer` switches without a resumer, and the last fiber ends into the root.
require_relative "../support/attempt"

second = nil
first = Fiber.new { |n| p second.transfer(n + 1); :first_done }
second = Fiber.new { |n| first.transfer(n * 10) }
p first.transfer(1)
attempt { second.resume }
attempt { first.transfer }
