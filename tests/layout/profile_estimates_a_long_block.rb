# Sampled counts are close, even where sites share a pool in a fixed rhythm. (modes: interpreted, eager, stress)
Often = Class.new
Seldom = Class.new

ring = Array.new(64)
profile = Boule.profile_allocations do
  300_000.times do |index|
    ring[index & 63] = Often.new
    ring[index & 63] = Seldom.new if index % 3 == 0
    GC.compact if index % 100_000 == 0
  end
end

{ "Often" => 300_000, "Seldom" => 100_000 }.each do |name, count|
  site = profile.sites.find { |candidate| candidate[:class_name] == name }
  p [name, site[:line], (site[:objects] - count).abs < count / 6]
end
