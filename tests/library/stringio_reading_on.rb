# Reopening on another StringIO keeps its position, and reading the rest keeps the encoding.
require "stringio"

original = StringIO.new("one\ntwo\nthree\n")
original.gets
follower = StringIO.new.reopen(original)
p follower.pos, follower.gets, original.gets
p original.reopen.pos, original.reopen(+"new").read

p(%i[sysread readpartial].map { StringIO.new("é").public_send(it).encoding })
p StringIO.new("é").sysread(2)
