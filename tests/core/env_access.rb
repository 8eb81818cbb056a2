# ENV reads and writes the environment like a Hash of frozen Strings.
def show
  p yield
rescue StandardError, NoMemoryError => e
  puts "#{e.class}: #{e.message}"
end

ENV["BOULE_A"] = "1"
ENV.update("BOULE_A" => "2", "BOULE_B" => "3") { |_, old, new| old + new }
p ENV["BOULE_A"], ENV["BOULE_A"].frozen?, ENV.fetch("BOULE_C", 4), ENV.fetch("BOULE_C") { |name| name }, ENV.slice("BOULE_B", "BOULE_C")
p ENV.select { |name, _| name.match?(/\ABOULE_[AB]\z/) }.sort, ENV.delete("BOULE_A"), ENV.key?("BOULE_A"), ENV.to_s
show { ENV.fetch("BOULE_C") }
show { ENV[:a] }
show { ENV["a=b"] = "c" }
show { ENV["a"] = "\0" }
