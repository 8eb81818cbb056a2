# The relations that follow from `<=>`.
module Comparable
  def <(other) = __sign_against(other) < 0
  def <=(other) = __sign_against(other) <= 0
  def >(other) = __sign_against(other) > 0
  def >=(other) = __sign_against(other) >= 0
  def between?(min, max) = __sign_against(min) >= 0 && __sign_against(max) <= 0

  def clamp(min, max = (by_range = true; nil))
    if by_range
      min = __to_range(min) unless Range === min
      max = min.end
      raise ArgumentError, "cannot clamp with an exclusive range" if min.exclude_end? && !max.nil?

      min = min.begin
    end
    unless min.nil? || max.nil?
      answer = min <=> max
      if (answer.__is_fixnum ? answer : __sign_of_answer(answer, min, max)) > 0
        raise ArgumentError, "min argument must be less than or equal to max argument"
      end
    end

    sign = min.nil? ? 1 : __sign_against(min)
    return sign == 0 ? self : min if sign <= 0

    max.nil? || __sign_against(max) <= 0 ? self : max
  end

  def __sign_against(other)
    answer = self <=> other
    answer.__is_fixnum ? answer : __sign_of_answer(answer, self, other)
  end
end
