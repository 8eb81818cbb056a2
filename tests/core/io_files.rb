# Files are read and written through buffers that keep the position right.
def show
  p yield
rescue StandardError, NoMemoryError => e
  puts "#{e.class}: #{e.message}"
end

directory = File.join(ENV.fetch("TMPDIR", "/tmp"), "boule-io-#{rand(2**60)}")
Dir.mkdir(directory)
Dir.chdir(directory) do
  p File.write("a.txt", "héllo\r\nb\n\n\nc"), File.read("a.txt", 2, 1), File.readlines("a.txt", chomp: true), File.readlines("a.txt", "")
  File.open("a.txt", "r+") do |file|
    p file, file.gets(2), file.getc, file.pos, file.gets, $_, file.lineno
    file.write("B")
    file.ungetc("é") if file.seek(-1, :END)
    p file.read, file.read, file.read(1), file.eof?, file.rewind, file.each_line.to_a, file.size
    show { file.readline }
  end
  File.open("a.txt", "a") { |file| file.puts "d" }
  p File.binread("a.txt"), File.size?("a.txt"), File.file?("a.txt"), File.directory?("a.txt"), File.exist?("none"), File.ftype(".")
  Dir.mkdir("sub")
  ["sub/b.rb", "sub/.c.rb", "z.rb"].each { |path| File.write(path, "") }
  p Dir["**/*.rb"], Dir.glob("{z,a}.*"), Dir.glob("*", File::FNM_DOTMATCH, base: "sub"), Dir["*/"], Dir.children(".").sort
  show { File.read("none") }
  show { File.read("sub") }
  show { File.open("a.txt", "wx") }
  show { File.open("a.txt", "q") }
  show { File.open("a.txt").tap(&:close).read }
  show { Dir.rmdir("sub") }
  p File.delete("a.txt", "sub/b.rb", "sub/.c.rb", "z.rb"), Dir.rmdir("sub")
end
Dir.rmdir(directory)
IO.pipe do |reader, writer|
  p reader.read_nonblock(1, exception: false), writer.write("ab\nc"), IO.select([reader], nil, nil, 0).map(&:size), reader.gets
  writer.close
  p reader.readpartial(9), reader.gets
end
