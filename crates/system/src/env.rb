class << ENV
  include Enumerable

  def [](name) = __getenv(name)

  def store(name, value)
    __setenv(name, value)
    value
  end
  alias []= store

  def fetch(name, default = (no_default = true))
    __warn_caller("block supersedes default value argument") if block_given? && !no_default
    value = __getenv(name)
    return value if value
    return yield name if block_given?
    return default unless no_default

    raise KeyError.new("key not found: \"#{name}\"", receiver: self, key: name)
  end

  def delete(name)
    name = String.__convert(name)
    value = __getenv(name)
    __setenv(name, nil)
    value.nil? && block_given? ? yield(name) : value
  end

  def include?(name) = !__getenv(name).nil?
  alias member? include?
  alias key? include?
  alias has_key? include?

  def value?(value) = (value = String.try_convert(value)) && values.include?(value)
  alias has_value? value?

  def key(value) = to_hash.key(String.__convert(value))
  def assoc(name) = (value = __getenv(name = String.__convert(name))) && [name, value]
  def rassoc(value) = (value = String.try_convert(value)) && to_a.rassoc(value)
  def values_at(*names) = names.map { |name| __getenv(name) }
  def slice(*names) = names.to_h { |name| [name, __getenv(name)] }.compact
  def except(*names) = to_hash.except(*names.map { |name| String.__convert(name) })

  def to_a = __environment()
  def to_hash = __environment().to_h
  def to_h(&) = to_hash.to_h(&)
  def keys = __environment().map(&:first)
  def values = __environment().map(&:last)
  def invert = to_hash.invert
  def empty? = __environment().empty?
  def size = __environment().size
  alias length size

  def inspect = to_hash.inspect
  def to_s = "ENV"
  def rehash = nil
  def freeze = raise(TypeError, "ENV cannot be frozen")
  def dup = raise(TypeError, "Cannot dup ENV, use ENV.to_h to get a copy of ENV as a hash")

  def clone(freeze: nil)
    raise ArgumentError, "unexpected value for freeze: #{freeze.class}" unless [true, false, nil].include?(freeze)

    raise TypeError, "Cannot clone ENV, use ENV.to_h to get a copy of ENV as a hash"
  end

  def each_pair(&)
    return to_enum(:each_pair) { size } unless block_given?

    to_hash.each_pair(&)
    self
  end
  alias each each_pair

  def each_key(&) = block_given? ? keys.each(&) && self : to_enum(:each_key) { size }
  def each_value(&) = block_given? ? values.each(&) && self : to_enum(:each_value) { size }
  def reject(&) = block_given? ? to_hash.reject(&) : to_enum(:reject) { size }
  def select(&) = block_given? ? to_hash.select(&) : to_enum(:select) { size }
  alias filter select

  def reject!(&)
    return to_enum(:reject!) { size } unless block_given?

    self unless to_hash.select(&).each_key { |name| __setenv(name, nil) }.empty?
  end

  def select! = block_given? ? reject! { |name, value| !yield(name, value) } : to_enum(:select!) { size }
  alias filter! select!

  def delete_if(&) = block_given? ? reject!(&) || self : to_enum(:delete_if) { size }
  def keep_if(&) = block_given? ? select!(&) || self : to_enum(:keep_if) { size }
  def clear = Thread.__atomically { delete_if { true } }
  def shift = Thread.__atomically { to_a.first&.tap { |name, _| __setenv(name, nil) } }

  def update(*others)
    others.each do |other|
      pairs = {}.update(other)
      if block_given?
        pairs.each_pair { |name, value| __setenv(name, key?(name) ? yield(name, __getenv(name), value) : value) }
      else
        Thread.__atomically { pairs.each_pair { |name, value| __setenv(name, value) } }
      end
    end
    self
  end
  alias merge! update

  def replace(other)
    pairs = {}.update(other).to_h { |name, value| [String.__convert(name), String.__convert(value)] }
    Thread.__atomically { update(pairs).keep_if { |name, _| pairs.key?(name) } }
  end
end
