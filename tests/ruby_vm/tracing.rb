# A TracePoint is given what has been compiled, and can take that as its target.
lines = []
inner = TracePoint.new(:line, :call) { lines << [it.event, it.lineno] }
outer = TracePoint.new(:script_compiled) do |point|
  iseq = point.instruction_sequence
  p [iseq.path, iseq.to_a[9], point.eval_script]
  inner.enable(target: iseq)
end
outer.enable { eval("def traced\n  :a.size\nend\ntraced", nil, "traced.rb") }
traced
inner.disable
p lines
