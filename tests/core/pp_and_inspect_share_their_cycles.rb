# A cycle through a custom inspect ends at the Array or Hash that pp is printing.
Viewer = Class.new do
  def initialize(shown) = @shown = shown
  def inspect = "<#{@shown.inspect}>"
end
list = []
table = {}
pp list << Viewer.new(list), table.merge!(a: Viewer.new(table))
inner = []
pp [inner, Viewer.new(inner)]
def (own = [1]).pretty_print(printer) = printer.text(inspect)
pp own
