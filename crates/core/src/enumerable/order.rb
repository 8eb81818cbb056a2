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

  def min(count = nil, &) = count.nil? ? __extreme(-1, &) : __elements.min(count, &)
  def max(count = nil, &) = count.nil? ? __extreme(1, &) : __elements.max(count, &)
  def minmax(&) = __elements.minmax(&)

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
    each do |*element, __count|
      key = __count == 1 ? yield(element) : __yield_packed(element, __count, &)
      if !started
        started = true
      elsif key.__is_fixnum && best_key.__is_fixnum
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
    count = __to_long(count)
    raise ArgumentError, "negative size (#{count})" if count < 0
    return [] if count == 0

    sorted = __sort_by(&)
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
