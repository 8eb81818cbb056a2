# hash, ==, <=> and inspect of a very large nested Array can be ended by Timeout. (modes: interpreted, eager)
require "timeout"
def tree = 40.times.inject([1]) { |node, _| [node, node] }
left, right = tree, tree
jobs = { hash: -> { left.hash }, equal: -> { left == right }, compare: -> { left <=> right } }
jobs[:inspect] = -> { left.inspect }
children = jobs.transform_values do |job|
  pid = fork do
    Process.setrlimit(:CPU, 1)
    Timeout.timeout(0.05) { job.call } rescue exit!(0)
  end
  Process.detach(pid)
end
p children.transform_values { |child| child.value.success? == true }
