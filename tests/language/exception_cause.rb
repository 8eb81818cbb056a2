# An exception raised in a handler has the handled one as its cause, unless told otherwise.
def while_handling
  begin
    raise "first"
  rescue RuntimeError
    yield
  end
rescue StandardError => e
  p [e, e.cause]
end
while_handling { raise ArgumentError, "second" }
while_handling { raise }
while_handling { raise "second", cause: nil }
while_handling { raise "second", cause: TypeError.new("chosen") }
while_handling { raise "second", cause: 1 }
while_handling { 1 / 0 }
