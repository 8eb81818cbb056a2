# A letter after the seconds is a military zone, and an offset must be a real number.
require "date"
require_relative "../support/attempt"

["08:15:30 S", "08:15:30.5s", "8h15m30s"].each { p Date._parse(it).sort }

class Inexact < Numeric
  def to_r = self
end
attempt { DateTime.new(2020).new_offset(Inexact.new) }
