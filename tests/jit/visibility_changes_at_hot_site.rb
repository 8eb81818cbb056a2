# A hot call fails once its method turns private.
require_relative "../support/attempt"

class Door
  def open = 1
end
door = Door.new
count = 0
attempt do
  30_000.times do |i|
    Door.send(:private, :open) if i == 25_000
    count += door.open
  end
end
p count
