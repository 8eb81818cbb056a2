# Stepping through numbers, for Numeric#step, Range#step and arithmetic sequences.
class Numeric
  def step(limit = (no_limit = true; nil), stride = (no_stride = true; 1),
           to: (no_to = true; nil), by: (no_by = true; nil), &)
    unless no_to
      raise ArgumentError, "to is given twice" unless no_limit
      limit = to
    end
    if no_by
      raise TypeError, "step must be numeric" if stride.nil? && block_given?
    else
      raise ArgumentError, "step is given twice" unless no_stride
      stride = by
    end
    stride = 1 if stride.nil?
    raise ArgumentError, "step can't be 0" if stride == 0
    return __step(limit, stride, false, &) if block_given?

    arguments = no_limit ? [] : no_stride ? [limit] : [limit, stride]
    keywords = { by: (by unless no_by), to: (to unless no_to) }.compact
    if Numeric === stride && (limit.nil? || Numeric === limit)
      Enumerator::ArithmeticSequence.__new(self, :step, arguments, keywords, self, limit, stride, false)
    else
      to_enum(:step, *arguments, **keywords) { __count_steps(limit, stride, false) }
    end
  end

  def __step(limit, stride, exclusive, &)
    value = self
    if value.__is_fixnum && limit.__is_fixnum && stride.__is_fixnum
      if stride > 0
        limit -= 1 if exclusive
        while value <= limit
          yield value
          value += stride
        end
      else
        limit += 1 if exclusive
        while value >= limit
          yield value
          value += stride
        end
      end
    elsif __steps_in_floats(limit, stride)
      __step_floats(limit, stride, exclusive, &)
    else
      __step_by_dispatch(limit, stride, exclusive, &)
    end
    self
  end

  def __steps_in_floats(limit, stride)
    (Float === self || Float === limit || Float === stride) && !(Complex === stride)
  end

  def __ascends_by(stride) = Numeric === stride || stride.respond_to?(:>) ? stride > 0 : 0.__coerce_and_send(:<, stride)

  def __step_floats(limit, stride, exclusive)
    ascends = __ascends_by(stride)
    first = __to_double(self)
    stride = __to_double(stride)
    last = limit.nil? ? Float::INFINITY * (ascends ? 1 : -1) : __to_double(limit)
    count = first.__count_float_steps(last, stride, exclusive)
    return (yield first if count > 0) if stride.infinite?

    index = 0
    while index < count
      value = index * stride + first
      yield !exclusive && (ascends ? value > last : value < last) ? last : value
      index += 1
    end
  end

  def __step_by_dispatch(limit, stride, exclusive)
    ascends = __ascends_by(stride) unless limit.nil? && Complex === stride
    value = self
    until !limit.nil? && ((ascends ? value > limit : value < limit) || (exclusive && value == limit))
      yield value
      value += stride
    end
  end

  def __count_steps(limit, stride, exclusive)
    ascends = __ascends_by(stride)
    return Float::INFINITY if limit.nil?

    if __steps_in_floats(limit, stride)
      count = __count_float_steps(limit, stride, exclusive)
      return count.infinite? ? count : count.to_i
    end
    return 0 if ascends ? self > limit : self < limit

    strides = (limit - self).div(stride)
    exclusive && self + strides * stride == limit ? strides : strides + 1
  end
end
