# Loops, alternatives and calls match as in CRuby wherever the compiler spares them a choice.
$VERBOSE = nil
RANDOM = Random.new(Integer(ARGV[0] || 4))
def pick(list) = list[RANDOM.rand(list.size)]

def atom(depth)
  return pick(%w[a b c é [ab] [^a] [bé] . \\w ab bc]) if depth == 0 || RANDOM.rand(3) == 0

  "#{pick(%w[(?: (?: (?: ( (?>])}#{Array.new(1 + RANDOM.rand(3)) { sequence(depth - 1) }.join("|")})"
end

def piece(depth)
  return pick(["$", "\\b", "\\z", "(?=#{sequence(0)})", "(?!#{sequence(0)})"]) if RANDOM.rand(14) == 0

  atom(depth) + pick(["", "", "", "", "*", "*", "+", "+", "?", "*?", "+?", "*+", "{2}", "{2,}", "{1,2}"])
end

def sequence(depth) = Array.new(1 + RANDOM.rand(2)) { piece(depth) }.join

SUBJECTS = Array.new(24) { |index| Array.new(RANDOM.rand(8)) { pick(index.even? ? %w[a a b c] : %w[a b c é]) }.join }
Integer(ARGV[1] || 60).times do
  results = Array.new(10) do
    source = sequence(2)
    source = "(?<n>#{sequence(0)}){0}#{source}\\g<n>#{pick(["", "*", "+", "?"])}" if RANDOM.rand(5) == 0
    pattern = Regexp.new(source)
    [source, SUBJECTS.map { |subject| pattern.match(subject)&.then { |found| [found.begin(0), *found.to_a] } }]
  end
  ARGV[2] ? results.each { p it } : puts(results.inspect.unpack("C*").each_with_index.sum { |byte, index| byte * index })
end
