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
  alias __each_byte each_byte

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

  def each_line(separator = (is_default = true; $/), chomp: false, &block)
    unless block_given?
      return Enumerator.allocate.__wrap(self, :each_line, is_default ? [] : [separator], ({ chomp: } if chomp), nil)
    end

    text = self.__plain_lines(separator) unless chomp
    return is_default ? __lines(chomp:, &block) : __lines(separator, chomp:, &block) unless text

    offset = 0
    while (line = text.__line_at(offset, separator))
      offset += line.__bytesize
      yield line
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
