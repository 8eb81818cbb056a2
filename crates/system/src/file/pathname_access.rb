# Pathname's face for File, FileTest, IO and Dir.
class Pathname
  class << self
    def getwd = new(Dir.getwd)
    alias pwd getwd

    def glob(*arguments, **options, &)
      paths = Dir.glob(*arguments, **options).map { new(it) }
      return paths unless block_given?

      paths.each(&)
      nil
    end
  end

  def basename(...) = self.class.new(File.basename(@path, ...))
  def dirname = self.class.new(File.dirname(@path))
  def extname = File.extname(@path)
  def split = __to_array(File.split(@path)).map { self.class.new(it) }
  def expand_path(...) = self.class.new(File.expand_path(@path, ...))
  def realpath(...) = self.class.new(File.realpath(@path, ...))
  def realdirpath(...) = self.class.new(File.realdirpath(@path, ...))
  def readlink = self.class.new(File.readlink(@path))
  def fnmatch(pattern, ...) = File.fnmatch(pattern, @path, ...)
  def fnmatch?(pattern, ...) = File.fnmatch?(pattern, @path, ...)

  def open(...) = File.open(@path, ...)
  def sysopen(...) = File.sysopen(@path, ...)
  def read(...) = File.read(@path, ...)
  def binread(...) = File.binread(@path, ...)
  def readlines(...) = File.readlines(@path, ...)
  def each_line(...) = File.foreach(@path, ...)
  def write(...) = File.write(@path, ...)
  def binwrite(...) = File.binwrite(@path, ...)

  def stat = File.stat(@path)
  def lstat = File.lstat(@path)
  def ftype = File.ftype(@path)
  def atime = File.atime(@path)
  def birthtime = File.birthtime(@path)
  def ctime = File.ctime(@path)
  def mtime = File.mtime(@path)
  def size = FileTest.size(@path)

  def blockdev? = FileTest.blockdev?(@path)
  def chardev? = FileTest.chardev?(@path)
  def directory? = FileTest.directory?(@path)
  def empty? = directory? ? Dir.empty?(@path) : FileTest.empty?(@path)
  def executable? = FileTest.executable?(@path)
  def executable_real? = FileTest.executable_real?(@path)
  def exist? = FileTest.exist?(@path)
  def file? = FileTest.file?(@path)
  def grpowned? = FileTest.grpowned?(@path)
  def owned? = FileTest.owned?(@path)
  def pipe? = FileTest.pipe?(@path)
  def readable? = FileTest.readable?(@path)
  def readable_real? = FileTest.readable_real?(@path)
  def setgid? = FileTest.setgid?(@path)
  def setuid? = FileTest.setuid?(@path)
  def size? = FileTest.size?(@path)
  def socket? = FileTest.socket?(@path)
  def sticky? = FileTest.sticky?(@path)
  def symlink? = FileTest.symlink?(@path)
  def world_readable? = FileTest.world_readable?(@path)
  def world_writable? = FileTest.world_writable?(@path)
  def writable? = FileTest.writable?(@path)
  def writable_real? = FileTest.writable_real?(@path)
  def zero? = FileTest.zero?(@path)

  def mountpoint?
    own = lstat
    above = parent.lstat
    own.dev != above.dev || own.ino == above.ino
  rescue Errno::ENOENT
    false
  end

  def chmod(mode) = File.chmod(mode, @path)
  def lchmod(mode) = File.lchmod(mode, @path)
  def chown(owner, group) = File.chown(owner, group, @path)
  def lchown(owner, group) = File.lchown(owner, group, @path)
  def utime(atime, mtime) = File.utime(atime, mtime, @path)
  def lutime(atime, mtime) = File.lutime(atime, mtime, @path)
  def make_link(target) = File.link(target, @path)
  def make_symlink(target) = File.symlink(target, @path)
  def rename(to) = File.rename(@path, to)
  def truncate(length) = File.truncate(@path, length)

  def unlink
    Dir.unlink(@path)
  rescue Errno::ENOTDIR
    File.unlink(@path)
  end
  alias delete unlink

  def mkdir(...) = Dir.mkdir(@path, ...)
  def rmdir = Dir.rmdir(@path)
  def opendir(&) = Dir.open(@path, &)
  def entries = Dir.entries(@path).map { self.class.new(it) }
  def each_entry = block_given? ? Dir.foreach(@path) { yield self.class.new(it) } : to_enum(:each_entry)
  def each_child(with_directory = true, &) = children(with_directory).each(&)

  def children(with_directory = true)
    Dir.children(@path).map { self.class.new(with_directory && @path != "." ? File.join(@path, it) : it) }
  end

  def glob(*arguments, **options, &)
    paths = Dir.glob(*arguments, **options, base: self).map { self + it }
    return paths unless block_given?

    paths.each(&)
    nil
  end

  def mkpath(mode: nil)
    ascend.take_while { !it.directory? }.reverse_each do |folder|
      folder.mkdir(*mode)
      folder.chmod(mode) if mode
    rescue SystemCallError
      raise unless folder.directory?
    end
    self
  end
end
