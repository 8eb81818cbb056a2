# Output that is stuck in a buffer at a fork is still the parent's to write, or to report.
file = File.open("/dev/full", "w")
file.write "data"
Process.wait(fork { exit! })
p((file.close rescue $!.class))
