# `return` in `class << x` leaves the method or lambda around it, running `ensure` bodies on the way.
def direct(object)
  class << object
    return :inner
  ensure
    $ensured += 1
  end
  :outer
end

def through_block(object)
  [1].each do
    class << object
      return :inner
    end
  end
  :outer
end

def in_lambda(object) = [-> { class << object; return :inner; end; :lambda }.call]

$ensured = 0
object = Object.new
p Array.new(600) { [direct(object), through_block(object), in_lambda(object)] }.uniq, $ensured
