# Profiles can nest, overlap across fibers, and be left by an error or a break.
Item = Class.new
def make(count) = count.times { $item = Item.new }
def items(profile) = profile.sites.sum { |site| site[:class_name] == "Item" ? site[:objects] : 0 }

inner = nil
outer = Boule.profile_allocations do
  make(3)
  inner = Boule.profile_allocations { make(10) }
  make(4)
end
p [items(outer), items(inner)]

fiber = Fiber.new { Boule.profile_allocations { make(1); Fiber.yield; make(2) } }
fiber.resume
first = nil
second = Boule.profile_allocations { first = fiber.resume; make(4) }
p [items(first), items(second)]

begin
  Boule.profile_allocations { raise "from the block" }
rescue RuntimeError => e
  p e.message
end
p(Boule.profile_allocations { break :left })
p items(Boule.profile_allocations { Thread.new { make(5) }.join })

[-> { Boule.profile_allocations }, -> { inner.write("report.txt") }, -> { inner.write("/no/such/report.html") }].each do |misuse|
  misuse.call
rescue StandardError => e
  p e.class
end
