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

    each_char { |char| yield char.ord }
  end
end
