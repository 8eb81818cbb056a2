# No argument to a core method, and no callback that changes its receiver, brings the process down.
# To look further: awkward_arguments.rb SEED CALLS_PER_METHOD [log]
seed, calls = ARGV.empty? ? [1, 1] : ARGV.first(2).map { Integer(_1) }
random = Random.new(seed)
$VERBOSE = nil

Point = Struct.new(:x, :y)
Pair = Data.define(:left, :right)

# Its conversions and comparisons empty or grow the receiver, or raise.
class Saboteur
  class << self
    attr_accessor :victim
  end

  def initialize(action) = @action = action

  def strike
    victim = Saboteur.victim
    case @action
    when :raise then raise "from a callback"
    when :clear then victim.clear if victim.respond_to?(:clear)
    when :grow then victim.concat(victim.dup * 3) if (String === victim || Array === victim) && victim.size < 5000
    when :rehash then 20.times { victim[_1] = _1 } if Hash === victim
    end
  end

  { to_int: 3, to_i: 3, to_f: 1.5, to_str: "a", to_s: "a", inspect: "a", to_ary: [1, 2], to_a: [1], to_hash: { a: 1 },
    to_sym: :a, hash: 1, eql?: false, "==": false, "<=>": 1, "===": true, "+": 1, coerce: [1, 2] }.each do |name, result|
    define_method(name) { |*| strike.then { result.dup } }
  end
end

def recursive(container) = container.tap { container[0] = container }

NUMBERS = [
  -> { 0 }, -> { 1 }, -> { -1 }, -> { 7 }, -> { 300 }, -> { -300 }, -> { 2**62 - 1 }, -> { -(2**62) }, -> { 2**63 - 1 },
  -> { -(2**63) }, -> { 2**64 }, -> { -(2**100) }, -> { 0.5 }, -> { -0.0 }, -> { 1e300 }, -> { Float::NAN },
  -> { Float::INFINITY }, -> { -Float::INFINITY }, -> { Rational(-7, 3) }, -> { Complex(1, -2.5) }
].freeze
TEXTS = [
  -> { +"" }, -> { +"a" }, -> { "hello, wörld\n" * 3 }, -> { "é" * 700 }, -> { +"\xff\xe3\x81" }, -> { "\x00\xfe".b },
  -> { "a\u3042".encode("UTF-16LE") }, -> { "\x82\xa0\x82".dup.force_encoding("Shift_JIS") }, -> { +"%s %5$d %*d \\1 \\k<" },
  -> { +"z-a^" }, -> { "frozen".freeze }, -> { :a }, -> { :"" }, -> { :é }, -> { // }, -> { /(?<n>l+)|(é)/ },
  -> { "hello".match(/(l)(x)?/) }, -> { Encoding::UTF_32BE }, -> { Encoding::BINARY }
].freeze
COLLECTIONS = [
  -> { [] }, -> { [3, 1, 2] }, -> { (1..300).to_a }, -> { [nil, "a", [1, [2]], 2.5] }, -> { [[1, 2], [3, 4]] },
  -> { recursive([]) }, -> { [Saboteur.new(:clear), 1, Saboteur.new(:grow), 2] }, -> { {} }, -> { { a: 1, "b" => 2 } },
  -> { (1..30).to_h { [_1, _1] } }, -> { recursive({}) }, -> { { Saboteur.new(:rehash) => 1, b: 2 } }, -> { Set[1, "a"] },
  -> { 1..4 }, -> { -2...-9 }, -> { ..2 }, -> { "a".."e" }, -> { 0.5..2.5 }, -> { (2**62 - 2)..(2**62 + 1) },
  -> { (-(2**63))..(-(2**63) + 1) }, -> { 1.step(10, 3) }, -> { [1, 2, 3].each }, -> { [1, 2, 3].lazy },
  -> { [1].each + [2] }, -> { Enumerator.product([1, 2], [3]) }, -> { Point.new(1, 2) }, -> { Pair.new(1, 2) }
].freeze
OTHERS = [
  -> {}, -> { true }, -> { false }, -> { Object.new }, -> { BasicObject.new }, -> { Class.new }, -> { Module.new },
  -> { proc { |a, _b| a } }, -> { ->(a) { a } }, -> { 1.method(:+) }, -> { String.instance_method(:size) },
  -> { Time.utc(2001, 2, 3) }, -> { Time.at(2**40, in: "+09:00") }, -> { Random.new(1) }, -> { RuntimeError.new("a") },
  -> { KeyError.new }, -> { ObjectSpace::WeakMap.new }, -> { ObjectSpace::WeakKeyMap.new },
  *%i[raise clear grow rehash].map { |action| -> { Saboteur.new(action) } }
].freeze
VALUES = NUMBERS + TEXTS + COLLECTIONS + OTHERS

# These touch files, processes or signals, wait, print, or change what the test itself stands on.
LEFT_OUT = /\A(?:`|abort|at_exit|autoload|binding|callcc|display|exec|exit!?|fork|gem|gets|irb|load|loop|open|p|pp|
  print|printf|putc|puts|readlines?|require.*|select|set_trace_func|sleep|spawn|syscall|system|test|trace_var|trap|warn|
  .*send_*|.*eval|.*_exec|default_.*ternal=|timeout=|srand|cycle|refine|using)\z/x
MODULES = [Kernel, Math, Marshal, Comparable, Integer, Float, Rational, Complex, String, Symbol, Regexp, Array, Hash, Range,
           Set, Struct, Data, Enumerator, Time, Random, Encoding, Exception, Proc].freeze

# One way to make a receiver for each method, of each class and module.
targets = Hash.new { |table, key| table[key] = [] }
VALUES.each do |make|
  value = make.call
  next unless Object === value && !(Saboteur === value)

  (value.methods - (value.instance_of?(Object) ? [] : Object.instance_methods - value.class.instance_methods(false)))
    .each { |name| targets[[value.class.name, name]] << make }
end
MODULES.each { |owner| (owner.singleton_methods | %i[new]).each { |name| targets[["#{owner}.", name]] << -> { owner } } }
MODULES.grep(Class).each do |kind|
  blank = -> { kind.allocate }
  kind.instance_methods(false).each { |name| targets[["blank #{kind}", name]] << blank }
end

class TookTooLong < Exception; end # rubocop:disable Lint/InheritException

started = nil
main = Thread.current
watchdog = Thread.new do
  loop do
    sleep 0.02
    next unless started && Process.clock_gettime(Process::CLOCK_MONOTONIC) - started > 0.1

    started = nil
    main.raise(TookTooLong)
  end
end

made = 0
Thread.handle_interrupt(TookTooLong => :never) do
  targets.sort_by { |key, _| key.join(" ") }.each do |(kind, name), makers|
    next if LEFT_OUT.match?(name) && !(name == :load && kind == "Marshal.") && !(name == :select && kind != "Kernel.")

    calls.times do
      maker = makers.sample(random:)
      receiver = Saboteur.victim = maker.call
      arity = receiver.method(name).arity
      chosen = Array.new(arity < 0 ? [0, 1, 1, 1, 2, 2, 3].sample(random:) : arity) do
        random.rand(random.rand < 0.4 ? NUMBERS.size : VALUES.size)
      end
      action = [nil, :pass, :clear, :grow, :rehash].sample(random:)
      result = VALUES.sample(random:)
      $stderr.puts [kind, name, VALUES.index(maker), chosen, action].inspect if ARGV[2]
      made += 1
      arguments = chosen.map { |index| index % 11 == 0 && random.rand < 0.3 ? receiver : VALUES[index].call }
      yields = 0
      block = action && proc do
        raise StopIteration if (yields += 1) > 20

        Saboteur.new(action).strike
        result.call
      end
      started = Process.clock_gettime(Process::CLOCK_MONOTONIC)
      Thread.handle_interrupt(TookTooLong => :immediate) { receiver.__send__(name, *arguments, &block) }
    rescue Exception # rubocop:disable Lint/RescueException
      nil
    ensure
      started = nil
    end
  end
  watchdog.kill.join
  begin
    Thread.handle_interrupt(TookTooLong => :immediate) { Thread.pass }
  rescue TookTooLong
    retry
  end
end
puts "survived more than a thousand calls: #{made > 1000}"
