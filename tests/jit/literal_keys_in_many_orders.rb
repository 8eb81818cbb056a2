# A site that looks up a literal String finds it wherever it is, and only in a Hash that has it.
def name_of(hash) = hash["name"]

class Text < String; end
hashes = (0..12).map { |size| (1..size).to_h { ["key#{it}", it] }.merge("name" => size) }
changed = Text.new("other")
hashes += [{}, {"nama" => 0}, Hash.new(:default), Hash.new { |_, key| key * 2 }, {"name".b => :binary}, {changed => :stale}]
hashes << {"name" => 1, "after" => 2}.tap { it.delete("name") } << {+"name" => :copy}.compare_by_identity
changed.replace("name")
results = Array.new(300) { hashes.flat_map { [name_of(hashes[0]), name_of(it)] } }
p results.uniq.size, results[0].each_slice(2).map(&:last)
