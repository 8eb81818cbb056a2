# &:name, method_missing, public_send, instance_variable_get and splats of several lengths, once they are hot.
class Box
  attr_reader :value
  def initialize(value) = @value = value
  def double = @value * 2
  def add(other) = self.class.new(@value + other.value)
  def siblings(boxes) = boxes.map(&:guarded)
  protected def guarded = 1
  private def hidden = 1
end

def attempt
  yield
rescue NameError, ArgumentError => error
  [error.class, error.message]
end

def doubles(list) = list.map(&:double)
def total(list) = list.inject(&:add).value
def each_pair(list) = list.each_with_index.map(&:+)
boxes = [Box.new(1), Box.new(2)]
p Array.new(20_000) { [doubles(boxes), total(boxes), each_pair([5, 6])] }.uniq
p doubles([Box.new(1.5), Struct.new(:double).new(7)]), attempt { doubles([nil]) }, attempt { boxes[0].siblings(boxes) }
Box.define_method(:double) { :redefined }
p doubles(boxes)
Box.send(:private, :double)
p attempt { doubles(boxes) }

class Ghost
  def method_missing(name, *rest, **options) = name.start_with?("no") ? super : [name, rest, options, block_given?]
  def respond_to_missing?(*) = true
  def bare = nothing
end
def haunt(ghost, i) = ghost.anything(i & 1, key: 2) { }
ghost = Ghost.new
p Array.new(20_000) { haunt(ghost, _1) }.uniq
p Array.new(5000) { [attempt { ghost.nope }, attempt { ghost.bare }] }.uniq
Ghost.define_method(:method_missing) { |*| :other }
p haunt(ghost, 0)
Ghost.class_eval { def anything(*) = :defined }
p haunt(ghost, 0)

def reflect(box) = [box.public_send(:value), box.instance_variable_get(:@value), box.instance_variable_get(:@absent)]
p Array.new(20_000) { reflect(boxes[_1 & 1]) }.uniq
p Array.new(5000) { [attempt { boxes[0].public_send(:hidden) }, attempt { boxes[0].instance_variable_get(:value) }] }.uniq
p reflect(Box.new(3).tap { _1.instance_variable_set(:@absent, 4) }), reflect(Struct.new(:value).new(5))
Box.send(:private, :value)
p attempt { reflect(boxes[0]) }

def take(first, second = 0, *rest) = [first, second, rest]
def spread(list) = take(*list)
lists = [[1], [1, 2], [1, 2, 3]]
p Array.new(30_000) { spread(lists[_1 % 3]) }.uniq, spread([*1..12]), attempt { spread([]) }

def opaque = [3, 1, 2].sort.first
def outlasting(*rest, **options)
  opaque
  rest << 1 if rest.size == 1 && rest[0] == 19_999
  raise IOError if rest[0] == 19_998
  [rest.size, options[:a]]
rescue IOError
  [rest, options]
end
p Array.new(20_000) { outlasting(_1, a: 2) }.tally

def extremes(left, right) = [[left, right].max, [left, right].min]
pairs = [[1.5, 2], [2, 2.0], [2.0, 2], [0.0, -0.0], [-0.0, 0.0], [3, 1]]
p Array.new(30_000) { extremes(*pairs[_1 % 6]).inspect }.uniq
p extremes(2**60 + 1, (2**60).to_f), extremes(2**70, 1.0), extremes("a", "b"), attempt { extremes(1.0, nil) }.first
