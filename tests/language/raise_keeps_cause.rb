# `cause: nil` prevents a cause, but does not remove one that the exception has.
def caught
  yield
rescue => e
  e
end

error = caught { raise "outer", cause: RuntimeError.new("inner") }
p caught { raise error, cause: nil }.cause, caught { raise "new", cause: nil }.cause
