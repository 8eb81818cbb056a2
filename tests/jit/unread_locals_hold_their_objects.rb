# An object lives while a variable holds it, directly or inside something that is never made, though nothing reads it.
WATCHED = ObjectSpace::WeakMap.new
Box = Struct.new(:content)
def watched = WATCHED[:latest] = Object.new
def alive?(round) = (GC.start(full_mark: false) if round % 10 == 9; WATCHED.key?(:latest))

def plain(round) = (_held = watched; alive?(round))
def parameter(_held, round) = alive?(round)
def wrapped(round) = (_held = [Box.new(watched)]; alive?(round))
def on_one_branch(round) = (_held = [watched] if round >= 0; alive?(round))
def in_a_block(round) = [1].all? { _held = watched; alive?(round) }

def after_a_loop(round)
  count = 0
  _held = Box.new(watched) while (count += 1) < 4
  alive?(round)
end

def before_a_loop(round)
  _held = { key: watched }
  count = 0
  count += 1 while count < 20
  alive?(round)
end

p(Array.new(100) do |round|
  [plain(round), parameter(watched, round), wrapped(round), on_one_branch(round), in_a_block(round), after_a_loop(round), before_a_loop(round)]
end.uniq)
