# A child forked inside rb_protect and rb_ensure can leave them by an exception.
require_relative "../support/extension"
require_extension "unwinding.c"

$stdout.sync = true
result, error = protect_and_drop do
  ensuring(-> { puts "ensured" }) { Process.wait2(fork || raise("in the child")).last.exitstatus }
end
p [result, error]
exit 7 if error
