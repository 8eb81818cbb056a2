# A statement is counted on the line of the first thing that it evaluates, and not at all if it has no effect.
require "coverage"
require_relative "../support/scratch"

SOURCE = <<~'RUBY'.freeze
  count =
    2
  count
  list = [
    count,
  ]
  fixed = {
    size: 1,
    count: count,
  }
  text = <<~TEXT
    #{count} items
  TEXT
  text = <<~TEXT
    items: #{count}
  TEXT
  list
    .first
    &.then { it }
  while (count -= 1) > 0
    list << count
  end
  begin
    Integer(text)
  rescue ArgumentError
    nil
  end
  case fixed.size
  when 1
    nil
  when 2 then list.clear
  else
    nil
  end
  list.clear if false
  list.clear if list.any? && false
  text = (nil&.size = 1)
  unless text
    list.clear
  else
  end
  case list
  in [] if count
    1
  end
RUBY

in_scratch_folder do
  File.write("covered.rb", SOURCE)
  Coverage.start(lines: true, branches: true)
  load "covered.rb"
  result = Coverage.result.values.first
  result[:lines].zip(SOURCE.lines) { |count, line| puts "#{count || "-"} #{line}" }
  result[:branches].each { p it }
end
