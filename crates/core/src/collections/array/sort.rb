# Sorting by a block. It works on private copies, and tolerates a block that raises or contradicts itself.
class Array
  def sort(&) = block_given? ? __merge_sort(&) : __sort

  def sort!(&)
    __check_frozen
    __replace(block_given? ? __merge_sort(&) : __sort)
  end

  # The elements are in `2**depth` sorted runs of nearly one length. Each pass merges them two by two into the other copy.
  def __merge_sort
    from = __copy
    count = from.__size
    into = __copy
    depth = 0
    depth += 1 while 1 << depth < count
    while depth > 0
      place = run = 0
      while place < count
        left = place
        middle = right = (run + 1) * count >> depth
        stop = (run += 2) * count >> depth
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
      depth -= 1
    end
    from
  end
end
