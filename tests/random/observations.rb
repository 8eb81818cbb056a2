# The statements by which a random program could tell that it had been compiled: side effects around long loops,
# variables that nothing reads, finalizers, identity and bindings.
module Observations
  SUPPORT = <<~RUBY.freeze
    $log, $tokens, $spy = [], {}, nil
    $serial ||= 0
    $finalized ||= {}
    WEAK = ObjectSpace::WeakMap.new
    IDS = { "12" => :literal }.compare_by_identity
    NAN = 0.0 / 0
    def note(v) = ($log << v if $log.size < 200; 1)
    def self.finalizer(token) = proc { $finalized[token] = true }
    def watch(n) = (WEAK[$tokens[n] = $serial += 1] = Object.new).tap { ObjectSpace.define_finalizer(_1, self.class.finalizer($serial)) }
    def forget(n) = $tokens.delete(n)
    def lost?(n, i) = (GC.start(full_mark: false) if i % 8 == 7 && $log.size < 20; $tokens[n] && ($finalized[$tokens[n]] || !WEAK.key?($tokens[n])))
    def peek(name, &block) = block.binding.local_variable_get(name)
    def poke(name, v, &block) = block.binding.local_variable_set(name, v)
    def show(v) = v.is_a?(Pt) || v.is_a?(Rec) ? [v.class == Sub, v.x, v.y] : v.is_a?(Array) ? v.map { show(_1) } : v.is_a?(String) ? [v.dup, (+v).equal?(v)] : v
    def spy
      $spy ||= TracePoint.new(:return) do |point|
        next unless point.method_id.match?(/\\Am\\d/)
        point.disable
        scope = point.binding
        $log << (%i[n a b c d o u s t h0 h1 h2] & scope.local_variables).map { show(scope.local_variable_get(_1)) }
      end.tap(&:enable)
    end
  RUBY

  def fresh(prefix) = "#{prefix}#{@counter += 1}"
  def effect = "note(#{pick(-> { num(1) }, -> { "#{text(0)}.dup" }, -> { @random.rand(100) })})"

  def unread
    value = pick(-> { object(1) }, -> { num(1) }, -> { "#{num(1)} * 0.5" }, -> { "[#{num(0)}, #{object(0)}]" }, -> { "[#{num(0)}, #{num(0)}]" }, -> { text(0) })
    "h#{@random.rand(3)} = #{value}#{pick("", "", -> { " if #{test(0)}" })}#{pick("", "", -> { "\nspy if i == #{16 + @random.rand(16)}" })}"
  end

  def identity
    z = fresh("z")
    pick(-> { "note(IDS#{pick('["12"]', '.key?("12")', '.fetch("12", 0)', "[s]", "[#{text(0)}]")})" },
         -> { "IDS[#{pick("s", "t")}] = i if i % 7 == 0" },
         -> { "note((+#{pick("s", "t")}).equal?(s))" },
         -> { "#{z} = #{test(0)} ? NAN : #{num(0)} * 0.5\nnote([NAN].include?(#{z}))" },
         -> { "#{z} = #{num(0)} * 0.0 / 0.0\n#{z}s = [#{z}]\n#{effect}\nnote(#{z}s.include?(#{z}))" })
  end

  def long_loop(depth)
    k = fresh("k")
    rounds = @is_in_long_loop ? 3 : 12 + @random.rand(20)
    was_in_long_loop, @is_in_long_loop = @is_in_long_loop, true
    inside = pick(-> { body(depth - 1) }, -> { "#{unread}\n#{var} = cap(#{var} + #{k})" },
                  -> { "begin\n#{statement(0)}\nfail_if(#{k} % #{pick(1, 2, 5)} == 0)\nrescue IOError\n#{statement(0)}\nend" })
    @is_in_long_loop = was_in_long_loop
    header = pick("while (#{k} += 1) < #{rounds}", "until (#{k} += 1) > #{rounds}", "while (#{k} += 1) < #{rounds}", "#{rounds}.times do\n#{k} += 1")
    "#{effect}\n#{k} = 0\n#{header}\n#{inside}\nend\nnote(#{k})"
  end

  # An object that only a variable holds is alive for as long as that is in scope, read or not.
  def kept_alive(depth)
    id, k = fresh("w"), fresh("k")
    holder = "#{id} = #{pick("%s", "[%s]", "Pt.new(%s, i)", "{ k: %s }", "[[%s]]") % "watch(:#{id})"}"
    assignment = pick(holder, "#{holder} if #{test(0)}", "#{k} = 0\nwhile (#{k} += 1) < 4\n#{holder}\nend")
    "forget(:#{id})\n#{assignment}\n#{body(depth - 1)}\nnote(lost?(:#{id}, i))"
  end

  def reflection
    pick(-> { "note(peek(:#{var}) {}) if i > #{@random.rand(30)}" }, -> { "poke(:#{var}, #{num(0)}) {} if i > #{@random.rand(30)}" },
         -> { "note(binding.local_variable_get(:#{var}))" }, -> { "spy if i == #{@random.rand(32)}" })
  end

  def exceptional(depth)
    k = fresh("k")
    pick(-> { "#{k} = 0\nbegin\n#{effect}\nfail_if((#{k} += 1) < 3)\nrescue IOError\nnote($!.class)\nretry\nend\nnote($!)" },
         -> { "note(catch(:out) do\n#{body(depth - 1)}\nthrow :out, #{num(0)} if #{test(0)}\n#{effect}\nend)" },
         -> { "begin\n#{body(depth - 1)}\nreturn #{var} if #{test(0)}\nensure\n#{effect}\nend" },
         -> { "#{var} = (int(#{num(0)}) / (i % 3) rescue note($!.message))" })
  end
end
