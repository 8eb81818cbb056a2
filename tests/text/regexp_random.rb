# Random patterns are refused, or match, as in CRuby. Arguments: a seed and a count, to try more.
$VERBOSE = nil
random = Random.new(Integer(ARGV[0] || 1))
tokens = %w[
  a b c a b é É k . . ( ( ) ) ) (?: (?: (?> (?= (?! (?<= (?<! (?<n> (?i) (?i: (?m: | | * * + + ? ? *? +? ?? *+ ++ {2} {1,2}
  {,2} {2,} {1,2}? ^ $ \\A \\z \\Z \\b \\B \\G \\K \\w \\W \\d \\s \\S \\h \\R \\X \\1 \\k<n> \\g<1> \\n [ab] [^a] [a-c]
  [[:alpha:]] [\\w&&[^b]] \\p{L} \\P{Lu} [ ] - \\- \\x61 \\u00e9 { } \\10 [--a] [[:upper:]] \\cA
]
letters = ["a", "a", "b", "b", "c", "é", "É", "A", " ", "\n", "1", "-", "K"]
Integer(ARGV[1] || 250).times do
  source = Array.new(random.rand(1..7)) { tokens.sample(random:) }.join
  source += ")" * [source.count("(") - source.count(")"), 0].max
  subjects = Array.new(3) { Array.new(random.rand(0..7)) { letters.sample(random:) }.join }
  regexp = Regexp.new(source)
  puts "#{source} #{subjects.map { regexp.match(it)&.then { |found| [found.begin(0), *found] } }}"
rescue RegexpError
  puts "#{source} refused"
end
