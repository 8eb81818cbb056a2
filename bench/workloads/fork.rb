# Preloads the Rails application in the current folder, forks a worker, and prints in the harness's form what that took to
# serve its requests: milliseconds of processor time, objects, and the megabytes that it shares with no other process.
#
#   fork.rb [REQUESTS_IN_PARENT]
require "harness"

REQUESTS = 10_000
PATHS = ["/posts", "/posts.json", *(1..100).map { "/posts/#{it}" }].freeze

def serve(count)
  random = Random.new(1)
  count.times do
    request = Rack::MockRequest.env_for("https://localhost#{PATHS.sample(random:)}")
    status, _headers, body = Rails.application.call(request)
    raise "the status is #{status}" unless status == 200

    body.close
  end
end

def private_mb = File.read("/proc/self/smaps_rollup").scan(/^Private_(?:Clean|Dirty): +(\d+)/).sum { it[0].to_i } / 1024.0

ENV["RAILS_ENV"] ||= "production"
use_gemfile extra_setup_cmd: "bin/rails db:migrate db:seed"
require "./config/environment"

serve(Integer(ARGV.fetch(0, 0)))
ActiveRecord::Base.connection_handler.clear_all_connections!
Process.warmup

worker = fork do
  before = GC.stat(:total_allocated_objects)
  serve(REQUESTS)
  milliseconds = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID, :float_millisecond)
  puts format("fork\t%.2f\t%d\t%.1f", milliseconds, GC.stat(:total_allocated_objects) - before, private_mb)
end
exit Process.wait2(worker).last.success?
