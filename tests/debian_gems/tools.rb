# RSpec runs examples with doubles and reports a failure; Thor parses a command line.
require "rspec/core"
require "stringio"
require "thor"

class Greeter < Thor
  desc "hello NAME", "Greets"
  option :times, type: :numeric, default: 1
  def hello(name) = options[:times].times { say "Hello, #{name}" }
end
Greeter.start(%w[hello Zoë --times 2])

RSpec.describe Greeter do
  let(:file) { instance_double(File, read: "text") }

  it("verifies doubles") { expect(file.read).to start_with("te").and end_with("xt") }
  it("refuses other methods") { expect { allow(file).to receive(:fly) }.to raise_error(/does not implement/) }
  it("matches keywords") { expect(spy.tap { _1.call(1, key: 2) }).to have_received(:call).with(1, key: Integer) }
  it("sees changes") { [].then { |list| expect { list << 1 }.to change(list, :size).by(1) } }
  it("shows a difference") { expect("a\nb\n").to eq("a\nc\n") }
end

p RSpec::Core::Runner.run([], $stderr, StringIO.new)
RSpec.world.all_examples.each do |example|
  puts "#{example.description}: #{example.execution_result.status}", *example.exception&.message
end
