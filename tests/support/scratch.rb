# Runs the block in a new, empty folder, which is then removed.
def in_scratch_folder(&)
  folder = File.join(ENV["TMPDIR"] || "/tmp", "boule-test-#{Random.new.rand(2**60)}")
  Dir.mkdir(folder)
  Dir.chdir(folder, &)
ensure
  system("rm", "-rf", folder)
end
