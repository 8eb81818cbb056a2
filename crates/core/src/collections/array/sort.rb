# Sorting by a block. It works on private copies, and tolerates a block that raises or contradicts itself.
class Array
  def sort(&) = block_given? ? __merge_sort(&) : __sort

  def sort!(&)
    __check_frozen
    __replace(block_given? ? __merge_sort(&) : __sort)
  end

  # Each pass merges sorted runs of `width` elements, two by two, from one copy into the other.
  def __merge_sort
    from = __copy
    count = from.__size
    into = __copy
    width = 1
    while width < count
      place = 0
      while place < count
        left = place
        middle = right = count - left > width ? left + width : count
        stop = count - middle > width ? middle + width : count
        while place < stop
          takes_right = left == middle
          unless takes_right || right == stop
            first = from.__at(left)
            second = from.__at(right)
            answer = yield first, second
            takes_right = (answer.__is_fixnum ? answer : __sign_of_answer(answer, first, second)) > 0
          end
          into.__store(place, from.__at(takes_right ? (right += 1) - 1 : (left += 1) - 1))
          place += 1
        end
      end
      from, into = into, from
      width += width
    end
    from
  end
end
