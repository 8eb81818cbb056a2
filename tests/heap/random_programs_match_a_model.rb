# Random allocation, stores of every kind, collections and compactions leave the graph that a model of integers predicts.
#
# A node is numbered, and has places that each hold a node or nil. The model knows only the numbers. A fresh node is
# held by nothing but the place that it is stored in, so a store that skips the write barrier loses it.

class Inline
  def initialize = (@a = @b = nil)
  def get(place) = place == 0 ? @a : @b
  def set(place, node) = place == 0 ? @a = node : @b = node
end

Record = Struct.new(:a, :b, :c)
FIELDS = Array.new(140) { :"@field#{it}" }
BY_NAME = [->(o, place) { o.instance_variable_get(FIELDS[place]) }, ->(o, place, node) { o.instance_variable_set(FIELDS[place], node) }]
BY_INDEX = [->(o, place) { o[place] }, ->(o, place, node) { o[place] = node }]

def closure
  held = nil
  [-> { held }, ->(node) { held = node }]
end

# The number of places, then how to make, read and write the holder.
KINDS = [
  [2, -> { Inline.new }, ->(o, place) { o.get(place) }, ->(o, place, node) { o.set(place, node) }],
  [12, -> { Object.new }, *BY_NAME],
  [140, -> { Object.new }, *BY_NAME],
  [3, -> { +"text" }, *BY_NAME],
  [3, -> { Module.new }, *BY_NAME],
  [3, -> { [nil, nil, nil] }, *BY_INDEX],
  [200, -> { [] }, *BY_INDEX],
  [1500, -> { Array.new(1500) }, *BY_INDEX],
  [1, -> { [] }, ->(o, _) { o.last }, ->(o, _, node) { o.clear if o.size > 3; o << node }],
  [1, -> { [] }, ->(o, _) { o.first }, ->(o, _, node) { o.unshift(node).slice!(3..) }],
  [4, -> { {} }, *BY_INDEX],
  [60, -> { {} }, *BY_INDEX],
  [1, -> { {}.compare_by_identity }, ->(o, _) { o.keys.last }, ->(o, _, node) { o.clear[node] = true }],
  [3, -> { Record.new }, *BY_INDEX],
  [3, -> { Record.new }, ->(o, place) { [o.a, o.b, o.c][place] }, ->(o, place, node) { place == 0 ? o.a = node : place == 1 ? o.b = node : o.c = node }],
  [1, -> { closure }, ->(o, _) { o[0].call }, ->(o, _, node) { o[1].call(node) }],
  [1, -> { :global }, ->(_, _) { $held }, ->(_, _, node) { $held = node }]
].freeze
GLOBAL = KINDS.size - 1
ROOTS = 24

Node = Struct.new(:number, :label, :holder)

class World
  def initialize(seed)
    @random = Random.new(seed)
    @kinds = []
    @edges = []
    $held = nil
    @roots = [make(GLOBAL)] + Array.new(ROOTS - 1) { make }
  end

  def step
    case @random.rand(1000)
    when 0...600 then store(pick, make)
    when 600...800 then store(pick, pick)
    when 800...850 then store(pick, nil)
    when 850...870 then @roots[1 + @random.rand(ROOTS - 1)] = make
    when 870...975 then Array.new(@random.rand(40)) { "garbage" * @random.rand(30) }
    when 975...994 then GC.start(full_mark: false)
    when 994...997 then GC.start
    when 997...999 then GC.compact
    else GC.verify_compaction_references(expand_heap: true, toward: :empty)
    end
  end

  # The number of nodes that can be reached.
  def verify
    seen = {}
    pending = @roots.dup
    while (node = pending.pop)
      raise "two copies of #{node.number}" unless seen.fetch(node.number, node).equal?(node)
      next if seen.key?(node.number)

      seen[node.number] = node
      @edges[node.number].each_key { |place| follow(node, place)&.then { pending << it } }
    end
    seen.size
  end

  private

  def label(number) = "node #{number}" * (1 + number % 9)

  def make(kind = @random.rand(GLOBAL))
    @kinds << kind
    @edges << {}
    Node.new(@kinds.size - 1, label(@kinds.size - 1), KINDS[kind][1].call)
  end

  def follow(node, place)
    found = KINDS[@kinds[node.number]][2].call(node.holder, place)
    expected = @edges[node.number][place]
    return found if expected ? Node === found && found.number == expected && found.label == label(expected) : found.nil?

    raise "place #{place} of node #{node.number}, kind #{@kinds[node.number]}, should hold #{expected.inspect}"
  end

  def pick
    node = @roots[@random.rand(ROOTS)]
    @random.rand(5).times do
      places = @edges[node.number].keys
      node = follow(node, places[@random.rand(places.size)]) || node unless places.empty?
    end
    node
  end

  def store(node, target)
    places, _, _, write = KINDS[@kinds[node.number]]
    place = @random.rand(places)
    write.call(node.holder, place, target)
    @edges[node.number][place] = target&.number
  end
end

[1, 2, 3].each do |seed|
  world = World.new(seed)
  reached = Array.new(8) do
    500.times { world.step }
    world.verify
  end
  puts "seed #{seed}: #{reached.join(" ")}"
end
