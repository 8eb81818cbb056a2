# The targets' receivers are evaluated first, then the values, then the stores.
class Recorder
  def value=(value)
    puts "value = #{value}"
  end

  def []=(key, value)
    puts "[#{key}] = #{value}"
  end
end
def target(name) = Recorder.new.tap { puts name }
target("first").value, target("second")[p(:key)] = p(1), p(2)
