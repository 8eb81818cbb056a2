# `merge`, `compact` and a lone `**` copy a Hash whole: its class, default, comparison and instance variables.
class Options < Hash
  def initialize(parent)
    super(:none)
    @parent = parent
  end
end

def rest(**given) = given
def named(first:, **given) = first && given
def described(hash) = [hash, hash.class, hash.default, hash.compare_by_identity?, hash.instance_variable_get(:@parent)]

tagged = {}.tap { it.instance_variable_set(:@parent, :tag) }
[Options.new(:parent), tagged, {}.compare_by_identity, {}.tap { def it.own = 1 }].each do |empty|
  [1, 30].each do |size|
    hash = empty.clone.update(size.times.to_h { [it, nil] }, { first: 1 }).freeze
    copies = [hash.merge, hash.merge({ last: 2 }), hash.compact, rest(**hash), named(**hash), Hash.ruby2_keywords_hash(hash)]
    p copies.map { [described(it).drop(1), it.size, it.frozen?, it.respond_to?(:own)] }
  end
end
