# Prints the block's value, or the error that it raised.
def attempt
  p yield
rescue StandardError, ScriptError => e
  puts "#{e.class}: #{e.message}"
end
