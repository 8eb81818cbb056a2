# `+string` copies a literal until it has been changed, in hot code as in cold.
def copies?(text) = !(+text).equal?(text)

def answers
  short, long, appended, set = "short", "a literal that is too long for compiled code to copy word by word", "a", "b"
  appended << "x"
  set.setbyte(0, 65)
  [short, long, appended, set, :name.to_s, +"thawed", "dup".dup, "clone".clone, "#{short}!"].map { copies?(_1) }
end
p Array.new(60) { answers }.uniq
