# Marshal and JSON write to an IO as they go, in whole characters, and YAML passes on what an IO's `read` raises.
require "json"
require "stringio"
require "yaml"

class Pieces < Array
  def write(text) = push(text.dup)
  def flush = self
end

data = ["é" * 30_000, "\"\n" * 9_000, *Array.new(300) { "#{it}#{"x" * 100}" }]
marshalled = Marshal.dump(data, Pieces.new)
p marshalled.size > 2, marshalled.join == Marshal.dump(data), Marshal.load(StringIO.new(marshalled.join)) == data
generated = JSON.dump(data, Pieces.new)
p generated.size > 1, generated.all?(&:valid_encoding?), JSON.parse(generated.join) == data

class Failing < StringIO
  def read(size) = pos > 0 ? raise(IOError, "gone") : super
end
begin
  YAML.load(Failing.new("- a\n" * 5000))
rescue IOError => e
  p e
end

class Trickle < StringIO
  def read(_size) = super(1)
end
p YAML.load(Trickle.new("é: [ü, 2]"))
