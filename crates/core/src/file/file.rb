class File
  def self.atime(file) = (IO === file ? file.stat : stat(file)).atime
  def self.ctime(file) = (IO === file ? file.stat : stat(file)).ctime
  def self.mtime(file) = (IO === file ? file.stat : stat(file)).mtime
  def self.ftype(path) = lstat(path).ftype

  def atime = stat.atime
  def ctime = stat.ctime
  def mtime = stat.mtime
  def size = stat.size
  def lstat = File.lstat(path)

  class Stat
    include Comparable

    def <=>(other) = (mtime <=> other.mtime if Stat === other)
    def readable? = __permits?(4)
    def writable? = __permits?(2)
    def executable? = __permits?(1)
  end
end
