# A process knows its user and group, and its processor time only grows.
p Process.euid == `id -u`.to_i, Process.uid == `id -ru`.to_i, Process.egid == `id -g`.to_i, Process.gid == `id -rg`.to_i
before = Process.times
nil until Process.times.utime > before.utime
p before.class, before.members, before.to_a.map(&:class)
