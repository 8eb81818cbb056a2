class Proc
  def >>(other)
    __check_callable(other)
    __composed(lambda?) { |*arguments, **keywords, &block| other.call(call(*arguments, **keywords, &block)) }
  end

  def <<(other)
    __check_callable(other)
    is_lambda = !(Proc === other) || other.lambda?
    __composed(is_lambda) { |*arguments, **keywords, &block| call(other.call(*arguments, **keywords, &block)) }
  end

  def curry(count = nil)
    required = arity < 0 ? -arity - 1 : arity
    return __curried(required, []) if count.nil?

    count = __to_long(count)
    __check_curried_count(count, required) if lambda?
    __curried(count, [])
  end

  private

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
    __composed(lambda?) do |*more|
      all = given + more
      all.size >= count ? call(*all) : __curried(count, all)
    end
  end
end

class Method
  def >>(other) = to_proc >> other
  def <<(other) = to_proc << other
  def curry(count = nil) = to_proc.curry(count)
end
