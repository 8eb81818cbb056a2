# Boots the Rails application in the current folder, and prints what that took in the harness's form.
require "harness"

ENV["RAILS_ENV"] ||= "production"
use_gemfile
require "./config/environment"

milliseconds = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID, :float_millisecond)
puts format("boot\t%.2f\t%d\t%.1f", milliseconds, GC.stat(:total_allocated_objects), Harness.peak_rss_mb)
