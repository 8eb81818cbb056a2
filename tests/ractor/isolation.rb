# Only shareable objects can be reached from a Ractor other than the main one.
Warning[:experimental] = false
Thread.report_on_exception = false

def attempt
  p yield
rescue StandardError => e
  p [(e.cause || e).class, (e.cause || e).message]
end

OPEN = [+"a"]
SEALED = Ractor.make_shareable([+"b", {c: +"d"}])
$global = 1

class Settings
  @list = []
  @number = 1
  def self.list = @list
  def self.number = @number
  def self.open = OPEN
  def self.global = $global
end
500.times { Settings.list && Settings.open && Settings.global }

p [OPEN, SEALED, SEALED[1][:c], [[]].freeze, Settings].map { Ractor.shareable?(it) }
attempt { Ractor.new { SEALED }.value.equal?(SEALED) }
%i[list number open global].each { |name| attempt { Ractor.new(name) { Settings.send(it) }.value } }
attempt { Ractor.new { Settings.const_set(:LIST, []) }.value }

outer = 3
list = []
attempt { Ractor.new { outer } }
attempt { Ractor.new(Ractor.shareable_lambda(self: 2) { self * outer }, &:call).value }
attempt { Ractor.shareable_proc { list } }

attempt { eval("# shareable_constant_value: literal\nA = [1, 'a', {b: ['c']}, SEALED]; Ractor.shareable?(A)") }
attempt { eval("# shareable_constant_value: literal\nB = [Object.new]") }
attempt { eval("# shareable_constant_value: experimental_copy\nC = OPEN; [C[0].frozen?, OPEN.frozen?]") }
attempt { eval("# shareable_constant_value: experimental_everything\nD = OPEN; OPEN[0].frozen?") }
p Ractor.new { [$/, $-0, $-i] }.value
