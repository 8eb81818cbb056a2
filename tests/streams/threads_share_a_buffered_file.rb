# Threads that write to one buffered File lose and cut no line. (modes: interpreted, eager)
require "tempfile"

Tempfile.create do |file|
  threads = Array.new(4) do |id|
    Thread.new do
      2000.times do |n|
        file.write("#{id} #{n} #{"x" * 30}\n")
        file.flush if n % 100 == id
      end
    end
  end
  threads.each(&:join)
  file.rewind
  p(file.readlines.map(&:split).group_by(&:first).sort.map { |_, rows| rows.map { it[1].to_i } == [*0...2000] })
end
