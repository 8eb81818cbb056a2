class IO::Buffer
  include Comparable

  def and!(mask) = __mask(mask, :&)
  def or!(mask) = __mask(mask, :|)
  def xor!(mask) = __mask(mask, :^)
  def not! = __mask(IO::Buffer.for("\xFF"), :^)
  def &(other) = __copy().and!(other)
  def |(other) = __copy().or!(other)
  def ^(other) = __copy().xor!(other)
  def ~ = __copy().not!

  def get_values(types, offset)
    raise ArgumentError, "Argument buffer_types should be an array!" unless Array === types

    types.map { |type| get_value(type, offset).tap { offset += IO::Buffer.size_of(type) } }
  end

  def set_values(types, offset, values)
    raise ArgumentError, "Argument buffer_types should be an array!" unless Array === types
    raise ArgumentError, "Argument values should be an array!" unless Array === values
    raise ArgumentError, "Argument buffer_types and values should have the same length!" if types.size != values.size

    types.zip(values) { |type, value| offset = set_value(type, offset, value) }
    offset
  end

  def each(type, offset = 0, count = nil)
    return to_enum(:each, type, offset, count) unless block_given?

    step = IO::Buffer.size_of(type)
    count ||= slice(offset).size / step
    raise ArgumentError, "Count can't be negative!" if count < 0

    count.times { |index| yield offset + (index * step), get_value(type, offset + (index * step)) }
    self
  end

  def each_byte(offset = 0, count = nil)
    block_given? ? each(:U8, offset, count) { |_, byte| yield byte } : to_enum(:each_byte, offset, count)
  end

  def values(type, offset = 0, count = nil) = each(type, offset, count).map { |_, value| value }

  def hexdump(offset = 0, length = nil, width = 16)
    raise ArgumentError, "Width must be at least 1!" if width < 1
    return if null? || !valid?
    return +"" if length && offset > size

    rows = get_string(offset, length && [length, size - offset].min).bytes.each_slice(width)
    lines = rows.map.with_index do |bytes, row|
      digits = bytes.map { format(" %02x", it) }.join.ljust(3 * width)
      format("0x%08x %s %s", offset + (row * width), digits, bytes.map { it.between?(32, 126) ? it.chr : "." }.join)
    end
    lines.join("\n")
  end

  def inspect
    return to_s if empty? || !valid?

    "#{self}\n#{hexdump(0, 256)}#{"\n(and #{size - 256} more bytes not printed)" if size > 256}"
  end

  def __copy = IO::Buffer.new(size).tap { it.copy(self) }
end
