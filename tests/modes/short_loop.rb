# Too short for the usual thresholds.
count = 0
count += 1 while count < 100
