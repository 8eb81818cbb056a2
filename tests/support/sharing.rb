def private_kilobytes = File.read("/proc/self/smaps_rollup")[/^Private_Dirty:\s+(\d+)/, 1].to_i

# For a forked child. Boule's own collector copies about 1%. MMTk's side tables take 5 to 8%, and a few MB more in some runs.
# Writing to the objects themselves would copy far more.
def report_sharing(inherited)
  copied, most = private_kilobytes, GC.config[:implementation] == "mmtk" ? 0.25 : 0.1
  puts copied <= most * inherited ? "mostly shared" : "#{copied} of #{inherited} kB copied"
end
