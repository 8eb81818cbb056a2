# Definitions call their hooks, in order.
module Watcher
  %i[inherited const_added method_added method_removed method_undefined singleton_method_added].each do |hook|
    define_method(hook) { |subject| puts "#{hook} #{subject}" }
  end
  def self.extended(base) = puts("extended #{base}")
end
class Base
  extend Watcher
  class Inner < Base; end
  attr_accessor :size
  alias length size
  remove_method :size
  undef length
  def self.build = new
end
