class File
  def self.atime(file) = __stat(file, "rb_file_s_atime").atime
  def self.ctime(file) = __stat(file, "rb_file_s_ctime").ctime
  def self.mtime(file) = __stat(file, "rb_file_s_mtime").mtime
  def self.birthtime(file) = __stat(file, "rb_file_s_birthtime").birthtime
  def self.size(file) = __stat(file, "rb_file_s_size").size

  def atime = stat.atime
  def ctime = stat.ctime
  def mtime = stat.mtime
  def birthtime = stat.birthtime
  def size = stat.size
  def lstat = closed? ? stat : path && File.lstat(path)

  class Stat
    include Comparable

    def <=>(other) = (mtime <=> other.mtime if Stat === other)
    def readable? = __permits?(4, Process.euid, Process.egid)
    def writable? = __permits?(2, Process.euid, Process.egid)
    def executable? = __permits?(1, Process.euid, Process.egid)
    def readable_real? = __permits?(4, Process.uid, Process.gid)
    def writable_real? = __permits?(2, Process.uid, Process.gid)
    def executable_real? = __permits?(1, Process.uid, Process.gid)

    def inspect
      fields = "dev=0x#{dev.to_s(16)}, ino=#{ino}, mode=0#{mode.to_s(8)}, nlink=#{nlink}, uid=#{uid}, gid=#{gid}, " \
               "rdev=0x#{rdev.to_s(16)}, size=#{size}, blksize=#{blksize}, blocks=#{blocks}"
      "#<#{self.class} #{fields}, atime=#{atime.inspect}, mtime=#{mtime.inspect}, ctime=#{ctime.inspect}>"
    rescue TypeError
      "#<#{self.class}: uninitialized>"
    end
  end
end

module FileTest
  def size(file) = File.size(file)
  module_function :size
end

module Kernel
  def test(command, *files)
    letter = String === command && !command.empty? ? command.byteslice(0) : (__to_long(command) & 0xff).chr
    question = File.__questions[letter]
    Kernel.raise ArgumentError, "unknown command '#{letter}'" unless question || "=<>".include?(letter)

    wanted = "-=<>".include?(letter) ? 2 : 1
    if files.size != wanted
      Kernel.raise ArgumentError, "wrong number of arguments (given #{files.size + 1}, expected #{wanted + 1})"
    end
    return File.__send__(question, *files) if question

    files.all? { File.exist?(it) } && (File.mtime(files[0]) <=> File.mtime(files[1])) == "<=>".index(letter) - 1
  end
  module_function :test

  def File.__questions
    @__questions ||= {
      "b" => :blockdev?, "c" => :chardev?, "d" => :directory?, "e" => :exist?, "f" => :file?, "g" => :setgid?,
      "G" => :grpowned?, "k" => :sticky?, "l" => :symlink?, "o" => :owned?, "O" => :owned?, "p" => :pipe?,
      "r" => :readable?, "R" => :readable_real?, "s" => :size?, "S" => :socket?, "u" => :setuid?, "w" => :writable?,
      "W" => :writable_real?, "x" => :executable?, "X" => :executable_real?, "z" => :zero?, "A" => :atime,
      "C" => :ctime, "M" => :mtime, "-" => :identical?
    }.freeze
  end
end
