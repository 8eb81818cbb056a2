# What every digest can do, given `update`, `finish`, `reset` and `block_length`.
module Digest
  module Instance
    def update(_string) = __missing(:update)
    alias << update
    def reset = __missing(:reset)
    def block_length = __missing(:block_length)
    private def finish = __missing(:finish)
    def __missing(name) = raise("#{self.class} does not implement #{name}()")

    def new = dup.reset

    def digest(string = (so_far = true; nil))
      return dup.__send__(:finish) if so_far

      reset
      update(string)
      digest!
    end

    def digest!
      result = finish
      reset
      result
    end

    def hexdigest(*string) = Digest.hexencode(digest(*string))
    def hexdigest! = Digest.hexencode(digest!)
    def to_s = hexdigest
    def inspect = "#<#{self.class}: #{hexdigest}>"
    def digest_length = digest.bytesize
    def length = digest_length
    alias size length

    def ==(other) = Instance === other ? digest == other.digest : hexdigest == String.try_convert(other)
  end

  class Class
    include Instance

    def self.digest(string = (raise ArgumentError, "no data given"), *arguments)
      new(*arguments).digest(String.try_convert(string) || Digest.hexencode(string))
    end

    def self.hexdigest(...) = Digest.hexencode(digest(...))
  end

  def self.__define(name)
    algorithm = const_set(name, ::Class.new(Base))
    algorithm.class_eval { @__algorithm = name }
  end
end
