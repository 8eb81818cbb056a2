require "json"
Warning[:experimental] = false

# Ractors that each take random steps from a seed: they send, share, redefine and collect at the same time.
# Timing decides what they see, so each step checks what must hold in any order, and raises if it does not.
module Crowd
  Pair = Struct.new(:left, :right)
  Label = Data.define(:text, :weight)
  FIELDS = %i[@a @b @c @d @e @f @g @h @i @j @k @l].freeze
  WORDS = Ractor.make_shareable(Array.new(40) { "wörd #{it} " * (1 + it % 9) })
  TABLE = Ractor.make_shareable(WORDS.each_with_index.to_h)
  PATTERN = /(?<head>w.rd) (?<number>\d+)/
  MOST_MEMBERS = 8

  class Bag
    def contents = instance_variables.sort.map { instance_variable_get(it) }
  end

  class Counted < Bag
    def initialize_copy(original) = Crowd.check(original.contents == contents, "copy")
  end

  # Member N alone redefines `version_N`, always to a greater number, and sets the constant `Latest::VN`.
  class Versions
    MOST_MEMBERS.times { class_eval("def version_#{it} = 0\ndef hot_#{it}(n) = (sum = 0; n.times { sum += version_#{it} }; sum)") }
  end

  module Latest
    class << self
      attr_accessor :setting
    end
  end

  def self.check(truth, what) = truth || raise("wrong: #{what}")

  # It depends on contents alone.
  def self.weigh(value)
    case value
    when Integer then value % 1_000_003
    when Float then value.to_i
    when String then value.sum + value.size
    when Symbol then weigh(value.name)
    when Array then value.inject(7) { |sum, part| (sum * 31 + weigh(part)) % 1_000_003 }
    when Hash then value.sum { |key, part| check(value[key].equal?(part), "lookup") && weigh(key) * 3 + weigh(part) }
    when Pair, Label then weigh(value.deconstruct)
    when Bag then weigh(value.contents)
    when Range then weigh([value.begin, value.end])
    when Regexp then weigh(value.source)
    when Proc then value.call
    else check(value.nil?, value.inspect) && 1
    end
  end

  class Member
    STEPS = %i[send_copy send_copy send_moved send_shared send_kept take take take keep churn redefine run_hot define_class
               reopen name_things read_shared identify use_weak_tables use_thread use_fiber fail_deeply evaluate
               share_closure start_child read_setting convert collect].freeze

    def self.finalizer = proc { Crowd.check(it.is_a?(Integer), "finalizer") }

    def initialize(number, seed, ports)
      @number, @random, @ports = number, Random.new(seed), ports
      @kept, @known, @version, @taken, @sent = [], Array.new(MOST_MEMBERS, 0), 0, 0, 0
      @weak = ObjectSpace::WeakMap.new
    end

    def run(steps, inbox)
      @inbox = inbox
      @endings = 0
      steps.times { send(pick(STEPS)) }
      @ports.each { it << [:end] }
      accept(@inbox.receive) until @endings == @ports.size
      @kept.each { |value, weight| check(Crowd.weigh(value) == weight, "kept to the end") }
      [@sent, @taken]
    end

    private

    def check(...) = Crowd.check(...)
    def roll(limit) = @random.rand(limit)
    def pick(list) = list[roll(list.size)]

    # CRuby cannot move an object that is reached twice, so a tree has none.
    def build(depth = 1 + roll(4), is_tree: false)
      return leaf if depth.zero?

      part = -> { build(depth - 1, is_tree:) }
      case roll(9)
      when 0, 1 then Array.new(roll(depth == 1 ? 40 : 4)) { part.() }
      when 2 then Array.new(roll(depth == 1 ? 14 : 3)) { ["key #{it}", part.()] }.to_h
      when 3 then { [leaf, 1] => part.(), Pair.new(leaf, 2) => part.() }
      when 4 then Pair.new(part.(), part.())
      when 5 then Label.new(part.(), roll(9))
      when 6 then part.().then { [it, (it unless is_tree)] }
      else pick([Bag, Bag, Counted]).new.tap { |bag| FIELDS.sample(roll(4), random: @random).each { bag.instance_variable_set(it, part.()) } }
      end
    end

    def leaf
      case roll(11)
      when 0 then roll(1 << 70)
      when 1 then 1e100 + roll(9)
      when 2 then pick(WORDS)
      when 3 then pick(WORDS).dup
      when 4 then pick(WORDS)[1..] << "!"
      when 5 then :"name_#{roll(300)}"
      when 6 then "x" * roll(900)
      when 7 then WORDS[roll(20), 20]
      when 8 then -"interned #{roll(50)}"
      when 9 then (+"a")..(+"z#{roll(9)}")
      else roll(100)
      end
    end

    def post(value, weight = Crowd.weigh(value), move: false)
      @sent += 1
      pick(@ports).send([:value, value, weight, @number, @version], move:)
    end

    def accept((kind, value, weight, sender, version))
      return @endings += 1 if kind == :end
      return :empty if kind == :probe

      @taken += 1
      check(Crowd.weigh(value) == weight, "message")
      @known[sender] = [@known[sender], version].max
      check(Versions.new.send(:"version_#{sender}") >= version, "a definition made before the message")
      check(version.zero? || Latest.const_get(:"V#{sender}_#{version}") == [version], "a constant set before the message")
      value << leaf if value.is_a?(Array) && !value.frozen?
      keep(value)
    end

    def take
      @inbox << [:probe]
      nil until accept(@inbox.receive) == :empty
    end

    def send_copy = post(build)
    def send_moved = post(build(is_tree: true), move: true)
    def send_shared = post(Ractor.make_shareable(build, copy: roll(2).zero?))
    def send_kept = @kept.empty? || post(*pick(@kept))

    def keep(value = build)
      place = roll(30)
      old, weight = @kept[place]
      check(Crowd.weigh(old) == weight, "kept") if weight
      @kept[[place, @kept.size].min] = [value, Crowd.weigh(value)]
    end

    def churn = check(Array.new(200) { Pair.new(it, "#{it}") }.sum { it.left + it.right.to_i } == 39_800, "churn")

    def redefine
      Latest.const_set(:"V#{@number}_#{@version += 1}", [@version].freeze)
      Versions.class_eval("def version_#{@number} = #{@version}")
      @known[@number] = @version
    end

    def run_hot
      whose = roll(@ports.size)
      sum = Versions.new.send(:"hot_#{whose}", 300)
      check(whose == @number ? sum == 300 * @version : sum >= 300 * @known[whose], "hot code")
    end

    def define_class
      number = roll(100)
      mixin = Module.new { define_method(:number) { number } }
      object = Class.new(Bag) { include mixin }.new
      object.define_singleton_method(:twice) { 2 * self.number }
      check(object.twice == 2 * number && object.is_a?(mixin) && !Bag.new.is_a?(mixin), "new class")
    end

    def reopen
      mixin = Module.new
      mixin.module_eval("def extra_#{@number} = :extra")
      roll(8).zero? ? Bag.include(mixin) : Bag.class_eval("def extra_#{@number} = :extra")
      check(Counted.new.send(:"extra_#{@number}") == :extra, "reopened class")
    end

    def name_things
      text = "fresh_#{roll(500)}"
      check(text.to_sym.equal?(text.dup.to_sym) && text.to_sym.name == text && (-text).equal?(-text.dup), "names")
      check(Bag.new.tap { it.instance_variable_set("@#{text}", 1) }.contents == [1], "shape")
    end

    def read_shared
      word = pick(WORDS)
      check(WORDS[TABLE[word.dup]].equal?(word) && TABLE.sum { _2 } == 780, "shared Hash")
      check(PATTERN.match(word)[:number].to_i == TABLE[word] && word.encode("UTF-16LE").size == word.size, "shared String")
      check(word.b.match?(/w/n) && word[1] == "ö" && word.hash == word.dup.hash && WORDS.reverse.last.equal?(WORDS[0]), "reading")
    end

    def identify
      object = pick([WORDS, TABLE, pick(WORDS), Bag, build(1)])
      check(object.object_id.equal?(object.itself.object_id) || object.is_a?(Numeric), "id")
      check({}.compare_by_identity.tap { it[object] = 1 }[object] == 1, "identity")
    end

    def use_weak_tables
      key = Bag.new
      @weak[key] = pick(WORDS)
      @weak[pick(WORDS)] = Bag.new
      ObjectSpace.define_finalizer(Bag.new, Member.finalizer)
      check(TABLE.key?(@weak[key]) && @weak.values.all? { Bag === it || String === it }, "weak map")
    end

    def use_thread
      value = build
      check(Thread.new { churn && Crowd.weigh(value) }.value == Crowd.weigh(value), "thread")
    end

    def use_fiber
      values = Array.new(3) { build(1) }
      each = values.each
      check(Array.new(2) { churn && each.next } == values.first(2), "fiber")
    end

    def fail_deeply(depth = roll(9))
      depth.zero? ? Integer("x") : [1].each { fail_deeply(depth - 1) }
    rescue ArgumentError => e
      check(e.backtrace.any?(/fail_deeply/) && e.message.include?('"x"'), "exception")
    end

    def evaluate = roll(9).then { check(eval("[#{it}, 'a#{it}', /b#{it}/, :c#{it}].map(&:to_s).join").count(it.to_s) == 4, "eval") }

    def share_closure
      value = Ractor.make_shareable(build)
      post(Ractor.shareable_proc { Crowd.weigh(value) })
    end

    def start_child
      value = build
      child = Ractor.new(value, roll(4).zero?) do |own, fails|
        Thread.current.report_on_exception = false
        Ractor.receive
        fails ? raise(KeyError.new("planned", key: own)) : [own, Array.new(50) { it.to_s }]
      end
      child << :go
      result = begin
        child.value.first
      rescue Ractor::RemoteError => e
        e.cause.key
      end
      check(Crowd.weigh(result) == Crowd.weigh(value), "child")
      keep(result)
    end

    def read_setting = Latest.setting.then { |value, weight| check(Crowd.weigh(value) == weight, "setting") }

    def convert
      data = { "a" => [roll(9), 1.5, pick(WORDS)], "b" => { "c" => nil } }
      check(JSON.parse(JSON.generate(data)) == data && Marshal.load(Marshal.dump(data)) == data, "formats")
      check(Time.at(0).utc.strftime("%F") == "1970-01-01" && format("%05d", 12) == "00012", "text")
    end

    def collect
      case roll(12)
      when 0 then GC.start
      when 1 then GC.start(full_mark: false)
      when 2 then GC.stat(:total_allocated_objects)
      when 3 then GC.compact if GC.config[:implementation] != "mmtk"
      when 4 then GC.start(immediate_mark: false, immediate_sweep: false)
      end
    end
  end

  # The main Ractor changes a setting meanwhile. Gives whether every message arrived.
  def self.run(seed, steps)
    random, desk = Random.new(seed), Ractor::Port.new
    change = -> { Latest.setting = Array.new(random.rand(20)) { "setting #{it}" }.then { Ractor.make_shareable([it, weigh(it)]) } }
    change.()
    Latest.constants.each { Latest.send(:remove_const, it) }
    MOST_MEMBERS.times { Versions.class_eval("def version_#{it} = 0") }
    members = Array.new(2 + random.rand(MOST_MEMBERS - 1)) do |number|
      Ractor.new(number, random.rand(1 << 30), steps, desk) do |number, seed, steps, desk|
        desk << [number, inbox = Ractor::Port.new]
        Member.new(number, seed, Ractor.receive).run(steps, inbox)
      end
    end
    ports = members.map { desk.receive }.sort_by(&:first).map(&:last).freeze
    members.each { it << ports }
    changer = Thread.new { loop { change.() && sleep(0.002) } }
    sent, taken = Array.new(members.size) { Ractor.select(*members).then { |ended, counts| members.delete(ended) && counts } }.transpose
    changer.kill.join
    sent.sum == taken.sum
  end
end
