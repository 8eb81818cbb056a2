# A few large objects among many small ones are each counted, where they are made. (modes: interpreted, eager)
ring, letter = Array.new(64), "x"
profile = Boule.profile_allocations do
  200.times do
    1500.times { ring[it & 63] = "small #{it}".split }
    ring[0] = letter * 100_000
    ring[1] = Array.new(2000)
    ring[2] = "#{ring[0]}#{letter}"
    text = String.new
    text << ring[0]
  end
end

(6..8).each { |line| p [line, profile.sites.select { it[:line] == line }.sum { it[:objects] }] }
p profile.sites.select { it[:line] == 10 }.sum { it[:objects] }
