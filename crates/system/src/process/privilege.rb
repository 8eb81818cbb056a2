module Process
  def uid=(id)
    Sys.setresuid(id, -1, -1)
  end

  def gid=(id)
    Sys.setresgid(id, -1, -1)
  end

  def euid=(id)
    UID.grant_privilege(id)
  end

  def egid=(id)
    GID.grant_privilege(id)
  end

  module_function :uid=, :gid=, :euid=, :egid=

  module Sys
    def setruid(_id) = raise(NotImplementedError, "setruid() function is unimplemented on this machine")
    def setrgid(_id) = raise(NotImplementedError, "setrgid() function is unimplemented on this machine")
    def issetugid = raise(NotImplementedError, "issetugid() function is unimplemented on this machine")

    module_function :setruid, :setrgid, :issetugid
  end

  module UID
    def rid = Sys.getuid
    def eid = Sys.geteuid
    def from_name(name) = Process.__user_id(name)
    def re_exchangeable? = true
    def sid_available? = true
    def change_privilege(id) = Sys.setresuid(id, id, id) || id
    def grant_privilege(id) = Sys.setresuid(-1, id, UID.from_name(id) == UID.rid ? -1 : id) || id
    def re_exchange = UID.rid.tap { |real| Sys.setresuid(UID.eid, real, real) }
    def switch(&) = Process.__switch(UID, Process.__saved_ids[0], &)

    module_function :rid, :eid, :from_name, :re_exchangeable?, :sid_available?, :change_privilege, :grant_privilege,
                    :re_exchange, :switch
    singleton_class.alias_method :eid=, :grant_privilege
  end

  module GID
    def rid = Sys.getgid
    def eid = Sys.getegid
    def from_name(name) = Process.__group_id(name)
    def re_exchangeable? = true
    def sid_available? = true
    def change_privilege(id) = Sys.setresgid(id, id, id) || id
    def grant_privilege(id) = Sys.setresgid(-1, id, GID.from_name(id) == GID.rid ? -1 : id) || id
    def re_exchange = GID.rid.tap { |real| Sys.setresgid(GID.eid, real, real) }
    def switch(&) = Process.__switch(GID, Process.__saved_ids[1], &)

    module_function :rid, :eid, :from_name, :re_exchangeable?, :sid_available?, :change_privilege, :grant_privilege,
                    :re_exchange, :switch
    singleton_class.alias_method :eid=, :grant_privilege
  end

  # Makes the real id the effective one, or else the saved id, for a block or for good.
  def self.__switch(kind, saved)
    previous = kind.eid
    other = previous == kind.rid ? saved : kind.rid
    raise Errno::EPERM if other == previous

    kind.grant_privilege(other)
    return previous unless block_given?

    begin
      yield
    ensure
      kind.grant_privilege(previous)
    end
  end
end
