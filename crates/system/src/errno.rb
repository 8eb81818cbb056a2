class SystemCallError
  def self.new(*arguments, **keywords, &)
    return super unless equal?(SystemCallError)
    raise ArgumentError, "wrong number of arguments (given 0, expected 1..3)" if arguments.empty? && keywords.empty?

    detail, number, function = arguments
    detail, number = nil, detail if arguments.size == 1 && Integer === detail
    known = __class_for(number) if number
    known ? known.new(detail, function) : super
  end

  def self.===(other)
    return true if super
    return false if equal?(SystemCallError) || !other.respond_to?(:errno)

    const_defined?(:Errno) && other.errno == self::Errno
  end

  def initialize(detail = nil, second = nil, third = nil)
    if instance_of?(SystemCallError)
      @__errno, function = second, third
      detail, @__errno = nil, detail if second.nil? && Integer === detail
    else
      @__errno, function = self.class::Errno, second
    end
    super(SystemCallError.__describe(@__errno, detail, function&.to_s))
  end

  def errno = @__errno
end
