module Digest
  def self.bubblebabble(data)
    vowels = "aeiouy"
    consonants = "bcdfghklmnprstvzx"
    bytes = (String.try_convert(data) || hexencode(data)).bytes
    seed = 1
    text = "x".b
    bytes.each_slice(2) do |first, second|
      text << vowels[((first >> 6) + seed) % 6] << consonants[first >> 2 & 15] << vowels[((first & 3) + seed / 6) % 6]
      next unless second

      text << consonants[second >> 4] << "-" << consonants[second & 15]
      seed = (seed * 5 + first * 7 + second) % 36
    end
    text << vowels[seed % 6] << "x" << vowels[seed / 6] if bytes.size.even?
    text << "x"
  end

  module Instance
    def bubblebabble = Digest.bubblebabble(digest)
  end

  class Class
    def self.bubblebabble(...) = Digest.bubblebabble(digest(...))
  end
end
