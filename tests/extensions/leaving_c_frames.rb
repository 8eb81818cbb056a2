# raise, break, return, throw and kill pass through rb_protect, rb_ensure and rb_rescue.
require_relative "../support/attempt"
require_relative "../support/extension"
require_extension "unwinding.c"

def returning(name, argument)
  send(name, argument) { return :returned }
  :not_reached
end

{
  protect_and_resume: ->(is_leaving) { GC.start || puts("  protected: #{is_leaving}") },
  ensuring: -> { GC.start || puts("  ensured") },
  rescuing: ->(error) { "rescued #{error.message}" }
}.each do |name, argument|
  puts name
  p send(name, argument) { :finished }
  attempt { send(name, argument) { raise "raised" } }
  attempt { send(name, argument) { raising(:from_c) } }
  p send(name, argument) { break "broke".dup }
  p returning(name, argument)
  p catch(:tag) { send(name, argument) { throw :tag, "thrown".dup } }
  p catching(:tag) { send(name, argument) { send(name, argument) { throwing(:tag, :thrown_by_c) } } }
  p Thread.new { send(name, argument) { Thread.current.kill } }.value
end
