# When threads race to Set#add? one Integer, only one of them is told that it was new. (modes: interpreted, eager)
seen = Set.new
deadline = Process.clock_gettime(Process::CLOCK_MONOTONIC) + 1.5
threads = Array.new(4) do
  Thread.new do
    Thread.current.priority = -3
    wins = 0
    until Process.clock_gettime(Process::CLOCK_MONOTONIC) > deadline
      100.times { wins += 1 if seen.add?(seen.size) }
    end
    wins
  end
end
p threads.sum(&:value) == seen.size
