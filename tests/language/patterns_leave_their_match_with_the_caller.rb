# A Regexp given to an Enumerable sets the caller's `$~`, and never that of the program's own `each`.
class Log
  include Enumerable

  def each
    yield "a1"
    p $~
    yield "b2"
  end
end

def digits = Log.new.lazy.grep(/(\d)/) { $1 }
def first_match = Log.new.any?(/\d/) && $~

p digits.to_a, first_match, Log.new.slice_before(/\d/).to_a
p Thread.new { Log.new.grep(/(\d)/) { $1 } }.value
p Enumerator.new { it << "c3" }.grep(/(\d)/) { $1 }
