# Combinations and permutations. They choose from a copy, so the block may change the receiver.
class Array
  def combination(count, &)
    count = __to_long(count)
    return to_enum(:combination, count) { __binomial(__size, count) } unless block_given?

    __copy.__each_choice(count, 1, &) if count >= 0 && count <= __size
    self
  end

  def repeated_combination(count, &)
    count = __to_long(count)
    unless block_given?
      return to_enum(:repeated_combination, count) { count == 0 ? 1 : __binomial(__size + count - 1, count) }
    end

    __copy.__each_choice(count, 0, &) if count == 0 || (count > 0 && __size > 0)
    self
  end

  def permutation(count = nil, &)
    unless block_given?
      return to_enum(:permutation, *[count].compact) { __falling_factorial(__size, __to_long(count || __size)) }
    end

    count = count.nil? ? __size : __to_long(count)
    __copy.__each_arrangement(count, false, &) if count >= 0 && count <= __size
    self
  end

  def repeated_permutation(count, &)
    count = __to_long(count)
    return to_enum(:repeated_permutation, count) { count < 0 ? 0 : __size**count } unless block_given?

    __copy.__each_arrangement(count, true, &) if count >= 0
    self
  end

  def __falling_factorial(from, count) = count < 0 || count > from ? 0 : (from - count + 1..from).inject(1, :*)

  def __binomial(from, count)
    return 0 if count < 0 || count > from

    count = from - count if count > from - count
    __falling_factorial(from, count) / __falling_factorial(count, count)
  end

  # Chooses at indices that rise by at least `gap`.
  def __each_choice(count, gap)
    picks = Array.new(count) { |place| place * gap }
    while true
      yield picks.map { |index| __at(index) }
      place = count - 1
      place -= 1 while place >= 0 && picks.__at(place) == __size - 1 - (count - 1 - place) * gap
      return if place < 0

      picks.__store(place, picks.__at(place) + 1)
      picks.__store(place, picks.__at(place - 1) + gap) while (place += 1) < count
    end
  end

  def __each_arrangement(count, repeats)
    return yield [] if count == 0

    picks = Array.new(count)
    # The free indices are a linked list. The one after `index` is at `index + 1`, where nil stands for the next.
    links = []
    # For each place, the link that leads to its pick.
    sources = Array.new(count, 0)
    place = 0
    while place >= 0
      if (last = picks.__at(place))
        links.__store(sources.__at(place), last)
        sources.__store(place, last + 1)
      end
      source = sources.__at(place)
      index = links.__at(source) || source
      if index == __size
        picks.__store(place, nil)
        sources.__store(place, 0)
        place -= 1
      else
        picks.__store(place, index)
        links.__store(source, links.__at(index + 1) || index + 1) unless repeats
        place == count - 1 ? yield(picks.map { |pick| __at(pick) }) : place += 1
      end
    end
  end
end
