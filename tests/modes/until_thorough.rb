# Passes the usual thresholds, and leaves the compiler's thread time to finish after each.
def count_to(limit)
  count = 0
  count += 1 while count < limit
end

8.times do
  count_to(300_000)
  sleep 0.1
end
