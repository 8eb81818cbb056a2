# An instruction sequence and its children say what and where they are.
require_relative "../support/attempt"
ISeq = RubyVM::InstructionSequence

def show(iseq)
  p [iseq, iseq.label, iseq.base_label, iseq.path, iseq.absolute_path, iseq.first_lineno, iseq.trace_points]
  list = iseq.to_a
  p list.size, list[4].slice(:arg_size, :code_location, :parser), list[5..9], list[10].grep(Symbol)
  p list[11].slice(:lead_num, :rest_start, :post_start, :post_num), list[13].grep(/\ARUBY_EVENT_/).sort
  iseq.each_child { show(it) }
end

show ISeq.compile(<<~RUBY, "name.rb", "/real/name.rb", 3)
  x = 1
  def a(b, *c, d, &e)
    [1].each { |q|
      q.z { }
    }
  end
  class Foo
    1.x
  end
RUBY
show ISeq.new("1")

def sample = 1
p ISeq.of(method(:sample)).equal?(ISeq.of(self.class.instance_method(:sample))), ISeq.of(method(:sample)).label
p ISeq.of(proc {}).absolute_path == File.realpath(__FILE__), ISeq.of(eval("proc {}", nil, "e.rb")).absolute_path
p ISeq.of(method(:puts)), ISeq.of(1), ISeq.of(:a.to_proc), ISeq.disasm(method(:sample)).class
attempt { ISeq.of(method(:sample)).eval }
attempt { ISeq.of(proc {}).to_binary }
attempt { ISeq.allocate }
attempt { RubyVM.new }
