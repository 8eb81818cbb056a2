class String
  include Comparable

  def each_byte
    return to_enum(:each_byte) { bytesize } unless block_given?

    offset = 0
    while offset < self.__bytesize
      yield __getbyte(offset)
      offset += 1
    end
    self
  end

  def each_char
    return to_enum(:each_char) { size } unless block_given?

    text = self.__snapshot
    offset = 0
    while (char = text.__char_at(offset))
      offset += char.__bytesize
      yield char
    end
    self
  end

  def each_grapheme_cluster(&)
    block_given? ? grapheme_clusters(&) : to_enum(:each_grapheme_cluster) { grapheme_clusters.size }
  end

  def each_codepoint
    return to_enum(:each_codepoint) { size } unless block_given?

    codepoints_are_bytes = encoding == Encoding::US_ASCII
    each_char { |char| yield codepoints_are_bytes ? char.__getbyte(0) : char.ord }
  end
end
