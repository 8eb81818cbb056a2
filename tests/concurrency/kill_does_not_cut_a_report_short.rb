# A thread that has ended with an exception is reported in full, though it is killed meanwhile.
require "stringio"

class Failure < StandardError
  def detailed_message(**)
    Thread.new(Thread.current, &:kill).join
    "the whole report"
  end
end

$stderr = StringIO.new
thread = Thread.new { raise Failure }
Thread.pass while thread.alive?
p $stderr.string.include?("Failure") || $stderr.string.include?("the whole report")
