# A variable stays right when its object outgrows the slot in mid-loop.
class Counter
  def run
    @count = 0
    30_000.times do |i|
      @count += 1
      20.times { instance_variable_set(:"@extra#{it}", it) } if i == 25_000
      @count += 1
    end
    [@count, @extra19]
  end
end
p Counter.new.run
