# A stream cannot be run from the block that it is yielding to, and threads take turns with it.
require "zlib"
require_relative "../support/attempt"

noise = Random.new(1).bytes(40_000)
[[Zlib::Deflate, :deflate, noise * 2], [Zlib::Inflate, :inflate, Zlib.deflate(noise)]].each do |type, name, data|
  [[name, "a"], [:<<, "a"], [:finish]].each do |call|
    stream = type.new
    attempt { stream.public_send(name, data) { stream.public_send(*call) } }
  end
end

stream = Zlib::Inflate.new
stream.inflate(Zlib.deflate(noise)) { break }
p stream.finish.bytesize

stream = Zlib::Deflate.new
packed = String.new
threads = Array.new(3) do
  Thread.new do
    stream.deflate(noise) do |chunk|
      Thread.pass
      packed << chunk
    end
  end
end
threads.each(&:join)
p Zlib.inflate(packed + stream.finish) == noise * 3
