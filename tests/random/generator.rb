require_relative "observations"

# Makes a random program from a seed: arithmetic edges, objects that escape or not, Strings, blocks,
# exceptions and redefinition. Its result must be the same interpreted, compiled and under CRuby.
class Generator
  include Observations

  VARS = %w[a b c d].freeze
  def initialize(seed) = (@random = Random.new(seed); @methods = 0; @counter = 0)
  def pick(*choices) = choices[@random.rand(choices.size)].then { Proc === _1 ? _1.call : _1 }
  def var = pick(*VARS)
  def literal = pick("0", "1", "2", "3", "7", "-5", "255", "0.5", "-1.25", "0.0", "1e300", "4611686018427387903", "i", "i", "n")
  def num(depth = 3)
    return pick(-> { var }, -> { var }, -> { literal }) if depth.zero?
    x = -> { num(depth - 1) }
    pick(-> { "(#{x.()} #{pick("+", "-", "+", "-")} #{x.()})" }, -> { "cap(#{x.()} * #{x.()})" }, x, x,
         -> { "(int(#{x.()}) #{pick("&", "|", "^")} int(#{x.()}))" }, -> { "(int(#{x.()}) #{pick("%", "/", ">>", "<<")} #{pick(1, 2, 3, 8, 13)})" },
         -> { "(#{test(depth - 1)} ? #{x.()} : #{x.()})" }, -> { "#{object(depth - 1)}.#{pick("x", "y", "sum")}" },
         -> { "[#{x.()}, #{x.()}][#{pick(0, 1, -1, "i & 1")}]" }, -> { "{ k: #{x.()}, j: #{x.()} }[#{pick(":k", ":j")}]" },
         -> { "keys(#{pick(-> { "p: #{x.()}" }, -> { "q: #{x.()}, p: #{x.()}" })})" }, -> { "relay(p: #{x.()})" }, -> { "opt(#{x.()}#{pick("", ", 2", ", 1, 5")})" },
         -> { "opt(*[#{x.()}, #{x.()}])" }, -> { "twice(#{x.()}) { |v| v + #{x.()} }" }, -> { "kept { #{x.()} }" }, -> { "$list[i & 3]" },
         -> { "(i == #{@random.rand(30)} ? #{pick("1.5", "2**70", "3r")} : #{x.()})" }, -> { "(#{x.()}).abs" }, -> { "[int(#{x.()}), int(#{x.()})].max" },
         -> { "#{text(depth - 1)}.#{pick("size", "bytesize", "to_i", "ord", "count('1')", "[](i & 1).to_s.ord")}" }, -> { "[#{x.()}, #{x.()}].min" },
         -> { "[#{object(0)}, #{object(depth - 1)}].map(&:sum)[i & 1]" }, -> { "opt(*LISTS[i % 3])" }, -> { "GHOST.anything(#{x.()})" },
         -> { "#{object(0)}.public_send(:y)" }, -> { "(i + #{pick(1, 7, "LIMIT")} - (i - 2) + (n + 3) - (n + 1))" },
         -> { @methods.zero? ? x.() : "m#{@random.rand(@methods)}(#{x.()}, i)" })
  end
  def text(depth)
    pick("s", "t", '"12"', '"1a".dup', '(+"21")', -> { "(int(#{num(depth)}).abs + 10).to_s" }, -> { "\"\#{int(#{num(depth)}).to_s}\#{s[0]}1\"" },
         -> { "(#{pick("s", "t")}[0..1] + \"1\")" })
  end
  def test(depth) = pick(-> { "#{pick("s[i & 1]", "t[-1]", "s")} == #{pick('"1"', '"12"', "t")}" }, -> { "#{text(depth)}[#{pick('"1"', "2", "1..i")}]" },
                         -> { "s.equal?(t)" }, -> { "#{num(depth)} #{pick("<", ">", "==", "!=", "<=")} #{num(depth)}" }, -> { "i % #{pick(2, 3, 11)} == 0" }, -> { "i > #{@random.rand(30)}" },
                         -> { "o.equal?(u)" }, -> { "!o.link" }, -> { "u.is_a?(Sub)" }, -> { "o.link.nil?" })
  def object(depth) = pick("o", "u", "(o.link || u)", -> { "#{pick("Pt", "Sub", "Rec", "KINDS[i % 3]")}.new(#{num(depth)}, #{num(depth)})" })
  def body(depth) = Array.new(1 + @random.rand(3)) { statement(depth) }.join("\n")
  def block_body(depth) = "#{body(depth)}\n#{pick("", "", -> { "#{pick("break", "next", "return a")} if #{test(1)}" })}"
  def statement(depth)
    simple = [-> { "#{var} = #{num}" }, -> { "#{var} = cap(#{var} + #{num(2)})" }, -> { "#{pick("o", "u")} = #{object(1)}" }, -> { "#{pick("o", "u")}.#{pick("x", "y")} = cap(#{num(2)})" },
              -> { "#{pick("o", "u")}.link = #{object(0)}" }, -> { "$list[i & 3] = cap(#{num(2)})" }, -> { "$escaped = #{object(1)} if #{test(1)}" }, -> { "#{var}, #{var} = pair(#{num(1)}, #{num(1)})" },
              -> { "#{pick("s", "t", "$text")} = #{text(1)}" }, -> { name = pick("s", "t"); "#{name} << #{text(0)} if #{name}.size < 9" },
              -> { effect }, -> { effect }, -> { unread }, -> { unread }, -> { identity }]
    return pick(*simple) if depth.zero?
    pick(*simple, -> { "if #{test(2)}\n#{body(depth - 1)}\nelse\n#{body(depth - 1)}\nend" },
         -> { k = "k#{@counter += 1}"; "#{k} = 0\nwhile (#{k} += 1) < #{pick(3, 5)}\n#{block_body(depth - 1)}\nend" },
         -> { "#{pick("3.times", "[a, b].each", "(1..2).each", "1.upto(3)")} do |e|\n#{var} = cap(e + #{var})\n#{block_body(depth - 1)}\nend" },
         -> { "begin\n#{body(depth - 1)}\nfail_if(#{test(1)})\n#{body(depth - 1)}\nrescue IOError\n#{body(depth - 1)}\n#{pick("", -> { "ensure\n#{statement(0)}" })}\nend" },
         -> { "case int(#{num(1)}) & 3\nwhen 0 then #{statement(0)}\nwhen 1, 2 then #{statement(0)}\nend" },
         -> { "redefine if i == #{@random.rand(60)}" }, -> { long_loop(depth) }, -> { long_loop(depth) }, -> { kept_alive(depth) }, -> { kept_alive(depth) },
         -> { reflection }, -> { exceptional(depth) })
  end
  def program
    methods = Array.new(pick(1, 1, 1, 2)) do
      text = "def m#{@methods}(n, i)\na, b, c, d = n, 1, 0.5, i\no = Pt.new(a, 2)\nu = o\ns = '12'\nt = s\n#{body(pick(0, 0, 1))}\n#{body(pick(1, 1, 2))}\ncap(a + b + c + d + o.sum + u.sum + s.sum + t.sum)\nend"
      @methods += 1
      text
    end
    <<~RUBY
      $VERBOSE = nil
      class Pt; attr_accessor :x, :y, :link; def initialize(x, y) = (@x = x; @y = y); def sum = @x + @y; end
      class Sub < Pt; def initialize(...) = (@z = 1; super); def sum = super + @z; end
      Rec = Struct.new(:x, :y, :link) { def sum = x - y }
      KINDS = [Pt, Sub, Rec].freeze
      LISTS = [[1], [2, 0.5], [3, 4, 5]].freeze
      LIMIT = 4611686018427387890
      GHOST = Class.new { def method_missing(name, value) = value + name.size }.new
      def cap(v) = v.abs < 1e20 ? v : 3
      def int(v) = cap(v).to_i
      def keys(p:, q: 2) = p - q
      def relay(...) = keys(...)
      def opt(v, w = 1, *rest) = v + w + rest.size
      def pair(v, w) = [w, v]
      def twice(v) = yield(cap(yield(v)))
      def kept(&block) = block.call
      def fail_if(flag) = (raise IOError if flag)
      def redefine = Pt.class_eval { def sum = @x - @y }
      #{Observations::SUPPORT}
      $list = [1, 2, 3.5, 4]
      #{methods.join("\n")}
      $escaped = $text = nil
      def run = Array.new(32) { |i| [m#{@methods - 1}(i % 5, i), $list, $escaped&.x, $text, $log.slice!(0..)].inspect }
    RUBY
  end
end
