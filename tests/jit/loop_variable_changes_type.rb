# Variables of a running loop keep their values when one changes type.
i = count = 0
step = 1
weight = 0.5
while i < 30_000
  step = 2**62 if i == 29_990
  step = 0.25 if i == 29_995
  count += step
  weight += 0.25
  i += 1
  p [count, weight] if i >= 29_989
end
