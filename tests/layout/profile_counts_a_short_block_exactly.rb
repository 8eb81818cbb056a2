# A profile of a short block has exact counts, survival, waste and spills. (modes: interpreted, eager)
Kept = Class.new
Dropped = Class.new

kept = Array.new(100)
text = String.new
profile = Boule.profile_allocations do
  100.times { |index| kept[index] = Kept.new }
  200.times { Dropped.new.object_id }
  text << ("x" * 3000)
end
sites = profile.sites.group_by { |site| site[:class_name] }

p sites["Kept"].first.slice(:line, :objects, :bytes, :survived, :wasted_bytes, :spills)
p sites["Dropped"].first[:objects], sites["Dropped"].first[:survived] < 0.1
p sites["String"].sum { |site| site[:spills] }
p profile.sites.first.keys
p profile.objects == profile.sites.sum { |site| site[:objects] }
p profile.bytes == profile.sites.sum { |site| site[:bytes] }
p profile.sites.map { |site| -site[:bytes] }.then { |sizes| sizes == sizes.sort }
p profile.to_s.include?("Kept at #{__FILE__}:8")
p Boule.profile_allocations { 1 + 1 }.objects
