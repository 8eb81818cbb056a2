# The Hash that a callee gets from a lone `**hash` has that one's class and default.
class Indifferent < Hash
  def [](key) = super(key.to_s)
end

def rest(**given) = given
def named(first: 0, **given) = first && given
def positional(given) = given
def forwarding(...) = rest(...)
def fresh_subclass = rest(**Indifferent.new.tap { it.store(:first, 1) }).class
def described(hash) = [hash, hash.class, hash[:missing]]

defaulted = [Hash.new(5), Hash.new { |_, key| key }, Indifferent.new(6)].map { it.update(first: 1) }
defaulted.each do |hash|
  copies = [rest(**hash), named(**hash), positional(**hash), forwarding(**hash), [].push(**hash).last]
  p copies.map { described(it) }, copies.any? { it.equal?(hash) }
  p [rest(**hash, second: 2), { **hash }].map { described(it) }
end
p rest(**Indifferent["name" => "found"])[:name]
p Array.new(300) { fresh_subclass }.uniq
p "a\nb".lines(**Hash.new(true).update(chomp: false)), 1.step(**Hash.new(7).update(to: 3)).to_a
