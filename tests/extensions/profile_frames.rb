# rb_profile_frames lists the same frames whether or not they have been inlined.
require_relative "../support/extension"
require_extension "tools.c"

class Shop
  def self.open(limit) = new.serve(limit)

  def serve(limit)
    visit { profile(limit) }
  end

  def visit = yield
end

Shop.open(32).each { p it }
p Shop.open(2).size, Array.new(3000) { Shop.open(5) }.uniq.size
