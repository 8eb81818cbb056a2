# The debug gem stops, steps, and changes a caller's variable, in code that is hot. (modes: default)
require "rbconfig"
require_relative "../support/scratch"

PROGRAM = <<~'RUBY'.freeze
  require "debug"
  def price(count)
    binding.break if count == 20_000
    count * 2
  end

  def total(count)
    bonus = 5
    amount = price(count)
    amount + bonus
  end

  def report(amount)
    text = format("%d",
                  amount)
    text.reverse
  end

  last = count = 0
  last = total(count += 1) while count < 20_000
  puts report(last)
  puts report(12)
RUBY

COMMANDS = ["bt", "up", "info locals", "bonus = 1000", "next", "finish", "step", "break Object#report", "continue",
            "next", "delete 0", "break 16", "continue", "text = 'ok'", "continue", "continue"].freeze
SETTINGS = { "RUBY_DEBUG_NO_COLOR" => "1", "RUBY_DEBUG_NO_RELINE" => "1", "RUBY_DEBUG_SHOW_SRC_LINES" => "1" }.freeze

in_scratch_folder do
  File.write("shop.rb", PROGRAM)
  File.write("commands", COMMANDS.join("\n") << "\n")
  home = { "HOME" => Dir.pwd, "XDG_DATA_HOME" => nil }
  puts IO.popen([SETTINGS.merge(home), RbConfig.ruby, "shop.rb"], in: "commands", &:read).gsub("#{Dir.pwd}/", "")
end
