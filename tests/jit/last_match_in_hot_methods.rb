# Each hot method has its own `$~`, which its blocks share.
def digits(text) = text =~ /(\d+)/ ? $1.size : 0
def untouched = $~

def parse(text)
  1.times { text =~ /([a-z]+)/ }
  digits(text) + (untouched ? 1_000 : 0) + ($~ ? $1.size * 10 : 0)
end
texts = %w[ab123 4 xyz]
total = 0
20_000.times { |i| total += parse(texts[i < 16_000 ? 0 : i % 3]) }
p total, $~
