# `Thread#raise` calls `exception` in the target too, which lets an exception leave by `throw` and so pass any `rescue`.
class Expired < StandardError
  attr_accessor :target

  def exception(*) = Thread.current == target ? throw(self, :thrown) : self
end

error = Expired.new
error.target = Thread.new do
  catch(error) do
    sleep
  rescue Expired
    :rescued
  end
end
Thread.pass until error.target.stop?
error.target.raise(error)
p error.target.value
