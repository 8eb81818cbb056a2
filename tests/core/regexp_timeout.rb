# A match that runs past its timeout raises.
pattern = Regexp.new('^(a*)*\1$', timeout: 0.01)
p pattern.timeout, Regexp.timeout
begin
  pattern.match?("#{"a" * 1_000_000}x")
rescue Regexp::TimeoutError => e
  p e
end
