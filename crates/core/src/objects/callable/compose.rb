class Proc
  def >>(other)
    __check_callable(other)
    __chain(self, other, lambda?)
  end

  def <<(other)
    __check_callable(other)
    __chain(other, self, !(Proc === other) || other.lambda?)
  end

  def curry(count = nil)
    required = arity < 0 ? -arity - 1 : arity
    return __curried(required, []) if count.nil?

    count = __to_long(count)
    __check_curried_count(count, required) if lambda?
    __curried(count, [])
  end

  def __chain(first, second, is_lambda)
    return ->(*arguments, **keywords, &block) { second.call(first.call(*arguments, **keywords, &block)) } if is_lambda

    __composed(false) { |*arguments, **keywords, &block| second.call(first.call(*arguments, **keywords, &block)) }
  end

  def __check_callable(other)
    raise TypeError, "callable object is expected" unless Proc === other || other.respond_to?(:call, true)
  end

  def __composed(is_lambda, &body)
    is_lambda ? ->(*arguments, **keywords, &block) { body.call(*arguments, **keywords, &block) } : body
  end

  def __check_curried_count(count, least)
    kinds = parameters.map(&:first)
    most = kinds.include?(:rest) ? nil : least + kinds.count(:opt)
    return if count >= least && (most.nil? || count <= most)

    expected = most == least ? least : "#{least}#{most ? "..#{most}" : "+"}"
    raise ArgumentError, "wrong number of arguments (given #{count}, expected #{expected})"
  end

  def __curried(count, given)
    target = self
    __composed(lambda?) do |*more, &block|
      all = given + more
      next target.call(*all, &block) if all.size >= count

      __warn_caller("given block not used") if block
      target.__curried(count, all)
    end
  end
end

class Method
  def >>(other) = to_proc >> other
  def <<(other) = to_proc << other
  def curry(count = nil) = to_proc.curry(count)
end
