# Marshal writes CRuby's format, and reads it back with shared objects shared.
def show
  p yield
rescue StandardError, NoMemoryError => e
  puts "#{e.class}: #{e.message}"
end

Point = Struct.new(:x, :y)
Size = Data.define(:width)
module Tag; end
class List < Array; end

class Plain
  def initialize = @name = "n"
  def inspect = "#<Plain #{@name} #{is_a?(Tag)}>"
end

class Custom
  def marshal_dump = [1]
  def marshal_load(form) = @form = form
  def inspect = "#<Custom #{@form}>"
end

[nil, [0, 122, 123, -124, 65_536, -(2**30), 2**30, -(2**70)], [1.5, 100.0, 1e-7, -0.0, 1.5], %i[a é a], ["é", "a".b, "é".encode("ISO-8859-1")],
 { a: 1 }, Hash.new(2), {}.compare_by_identity, 1...2, /é/i, Point.new(1, 2), Size.new(3), List[1], [String, Tag], Plain.new.extend(Tag),
 Custom.new, RuntimeError.new("no"), 2r / 3, Complex(1, 2), Time.utc(2020, 1, 2, 3, 4, 5)].each do |value|
  data = Marshal.dump(value)
  p data, Marshal.load(data)
end
cycle = [+"a"]
copy = Marshal.load(Marshal.dump(cycle.push(cycle[0], cycle)))
p copy[0].equal?(copy[1]), copy[2].equal?(copy), Marshal.load(Marshal.dump(["a"]), freeze: true)[0].frozen?
[proc {}, Hash.new { 1 }, $stdout].each { |value| show { Marshal.dump(value) } }
show { Marshal.dump([[1]], 1) }
["\4\b[\a0", "\4\bo:\6Q\0", "\4\b@\6", "\4\b?", "\5\0"].each { |data| show { Marshal.load(data) } }
