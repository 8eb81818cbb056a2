# A frame is labelled with its owner, its method and its depth in blocks.
def here = puts(caller(1, 1))
module Shop
  here
  def self.open = here
  def mixed = here

  class Till
    include Shop
    here
    def nested = [1].each { [2].each { here } }
    define_method(:defined) { here }
    class << self
      here
    end
  end
end
Shop.open
till = Shop::Till.new
%i[mixed nested defined].each { till.send(it) }
def till.single = here
till.single
here
