# Collects, and then reuses the slots that were freed, so that an object that was wrongly freed is overwritten.
def churn(full_mark: true)
  GC.start(full_mark:)
  2000.times.map { "overwritten #{it}" }
  nil
end
