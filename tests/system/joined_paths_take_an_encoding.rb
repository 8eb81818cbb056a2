# A US-ASCII path gives way to the encoding of what it is joined to, and a base's encoding leads.
kinds = [->(text) { text.encode("US-ASCII") }, :b.to_proc, :itself.to_proc]
kinds.each do |kind|
  p %w[a /a].map { [File.expand_path(kind.(it)), File.absolute_path(kind.(it))].map(&:encoding) }
  kinds.each do |other|
    joined = [File.join(kind.("a"), other.("b")), File.join(kind.("a"), [other.("b")], "c")]
    expanded = %w[a /a].product(%w[b /b]).map { |path, base| File.expand_path(kind.(path), other.(base)) }
    puts (joined + expanded).map(&:encoding).map(&:name).join(" ")
  end
end
p (Pathname(1.to_s) + "").to_s.encoding
