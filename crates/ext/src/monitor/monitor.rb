class Monitor
  def synchronize
    __enter
    begin
      yield
    ensure
      __exit
    end
  end
end
