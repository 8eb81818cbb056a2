# What only a C variable refers to stays alive and in place.
require_relative "../support/churn"
require_relative "../support/extension"
require_extension "data.c"

keep("by its address".dup)
p hold_in_frame { churn }
p hold_in_frame { GC.compact && churn }
p hold_in_frame { Thread.new { churn }.join }
p hold_in_frame { Fiber.new { churn }.resume }

suspended = Fiber.new { hold_in_frame { Fiber.yield } }
suspended.resume
churn
p suspended.resume, kept
