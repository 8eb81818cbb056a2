# `$!` is the exception being handled, and is restored however the handler is left.
def leave_by_return
  raise "returning"
rescue RuntimeError
  return $! if $!
end
begin
  raise "outer"
rescue RuntimeError
  p((raise "inner" rescue $!), $!)
  p leave_by_return, $!
  begin
    begin
      raise "passing"
    ensure
      p $!
    end
  rescue RuntimeError
    p $!
  end
  p $!
end
p $!
