module Etc
  VERSION = "1.4.6".freeze

  Passwd = Struct.new(:name, :passwd, :uid, :gid, :gecos, :dir, :shell)
  Group = Struct.new(:name, :passwd, :gid, :mem)

  class << Passwd
    include Enumerable

    def each(&) = block_given? ? Etc.passwd(&) || self : to_enum(:each)
  end

  class << Group
    include Enumerable

    def each(&) = block_given? ? Etc.group(&) || self : to_enum(:each)
  end

  module_function

  def getpwnam(name) = Etc.__entry(Passwd, Etc.__user(String.__convert(name)), "user", name)
  def getpwuid(id = Process.uid) = Etc.__entry(Passwd, Etc.__user(Kernel.__to_long(id)), "user", id)
  def getgrnam(name) = Etc.__entry(Group, Etc.__group(String.__convert(name)), "group", name)
  def getgrgid(id = Process.gid) = Etc.__entry(Group, Etc.__group(Kernel.__to_long(id)), "group", id)
  def getpwent = Etc.__user&.then { Passwd.new(*it) }
  def getgrent = Etc.__group&.then { Group.new(*it) }
  def passwd(&) = block_given? ? Etc.__scan("passwd", :setpwent, :getpwent, :endpwent, &) : Etc.getpwent
  def group(&) = block_given? ? Etc.__scan("group", :setgrent, :getgrent, :endgrent, &) : Etc.getgrent
  def uname = %i[sysname nodename release version machine].zip(Etc.__uname).to_h
  def systmpdir = +"/tmp"

  def sysconfdir
    require "rbconfig"
    RbConfig::CONFIG["sysconfdir"].dup
  end

  def self.__entry(kind, fields, what, key)
    fields ? kind.new(*fields) : raise(ArgumentError, "can't find #{what} for #{key}")
  end

  # The C library has one position in each database.
  def self.__scan(database, start, step, finish)
    raise "parallel #{database} iteration" if (@__scanning ||= []).include?(database)

    begin
      @__scanning << database
      __send__(start)
      while (entry = __send__(step))
        yield entry
      end
    ensure
      @__scanning.delete(database)
      __send__(finish)
    end
  end
end
