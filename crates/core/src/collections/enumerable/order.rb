# Enumerable: sorting, and the least and greatest elements.
module Enumerable
  def sort(&) = __elements.sort(&)

  def sort_by(&) = block_given? ? __sort_by(&) : to_enum(:sort_by) { __size_if_known }

  def __sort_by(&)
    elements = []
    keys = []
    each do |*element, __count|
      keys.__push(__count == 1 ? yield(element) : __yield_packed(element, __count, &))
      elements.__push(element)
      nil
    end
    elements.__ordered_by(keys)
  end

  def min(count = nil, &) = count.nil? ? __extreme(-1, &) : __extremes(count, :min, &)
  def max(count = nil, &) = count.nil? ? __extreme(1, &) : __extremes(count, :max, &)
  def minmax(&) = __elements.minmax(&)

  def __extremes_count(count)
    count = __to_long(count)
    count < 0 ? raise(ArgumentError, "negative size (#{count})") : count
  end

  # The candidates are thinned out as they come, so that memory goes by `count` and not by the collection.
  def __extremes(count, name, &)
    return [] if (count = __extremes_count(count)) == 0

    kept = []
    __each_element { |element| kept = kept.__send__(name, count, &) if kept.__push(element).__size > 4 * count + 1024 }
    kept.__send__(name, count, &)
  end

  # The first element that lies furthest in `direction`, which is 1 or -1.
  def __extreme(direction)
    best = nil
    started = false
    __each_element do |element|
      if !started
        started = true
      elsif (block_given? ? __sign_of_answer(yield(element, best), element, best) : __order(element, best)) != direction
        next
      end
      best = element
    end
    best
  end

  def min_by(count = nil, &)
    return to_enum(:min_by, *[count].compact) { __size_if_known } unless block_given?

    count.nil? ? __extreme_by(-1, &) : __extremes_by(count, false, &)
  end

  def max_by(count = nil, &)
    return to_enum(:max_by, *[count].compact) { __size_if_known } unless block_given?

    count.nil? ? __extreme_by(1, &) : __extremes_by(count, true, &)
  end

  def __extreme_by(direction, &)
    best = best_key = nil
    started = false
    is_native = 0.__has_native_order
    each do |*element, __count|
      key = __count == 1 ? yield(element) : __yield_packed(element, __count, &)
      if !started
        started = true
      elsif is_native && key.__is_fixnum && best_key.__is_fixnum
        next unless direction > 0 ? key > best_key : key < best_key
      elsif __order(key, best_key) != direction
        next
      end
      best_key = key
      best = element
      nil
    end
    best
  end

  def __extremes_by(count, descending, &)
    return [] if (count = __extremes_count(count)) == 0

    elements = []
    keys = []
    each do |*element, __count|
      keys.__push(__count == 1 ? yield(element) : __yield_packed(element, __count, &))
      next if elements.__push(element).__size <= 4 * count + 1024

      places = Array.new(keys.__size) { it }.__ordered_by(keys)
      places = descending ? places.last(count) : places.first(count)
      elements = places.map { elements.__at(it) }
      keys = places.map { keys.__at(it) }
      nil
    end
    sorted = elements.__ordered_by(keys)
    (descending ? sorted.reverse! : sorted).__take(count)
  end

  def minmax_by(&)
    return to_enum(:minmax_by) { __size_if_known } unless block_given?

    keyed = []
    each do |*element, __count|
      keyed.__push([__count == 1 ? yield(element) : __yield_packed(element, __count, &), element])
      nil
    end
    [-1, 1].map { |direction| keyed.__extreme_by(direction) { |pair| pair.__at(0) }&.__at(1) }
  end
end
