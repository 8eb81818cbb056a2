# A subclass may go on from `super`, as in `super.binmode`.
require "stringio"
require "strscan"
require "zlib"
require "socket"
require "date"
require "monitor"
require "openssl"
require "digest"
require "psych"

Warning[:experimental] = false
{
  StringIO => [], StringScanner => ["a"], String => [], Array => [], Hash => [], Set => [], Range => [1, 2], Regexp => ["a"],
  Time => [], Random => [1], Exception => [], NameError => [], NoMethodError => [], KeyError => [], FrozenError => [],
  SystemExit => [], Interrupt => [], SyntaxError => [], Errno::ENOENT => [], SignalException => ["INT"],
  Thread::Mutex => [], Thread::Queue => [], Thread::SizedQueue => [1], Object => [], File => [__FILE__], Dir => ["."],
  File::Stat => ["."], IO::Buffer => [8], Struct.new(:a) => [1], Encoding::Converter => %w[utf-8 utf-16le], Enumerator => [],
  Fiber => [], Zlib::Deflate => [], Zlib::Inflate => [], Zlib::GzipReader => [StringIO.new(Zlib.gzip("a"))],
  Addrinfo => [Socket.sockaddr_in(1, "127.0.0.1")], Date => [], OpenSSL::Cipher => ["aes-128-cbc"],
  OpenSSL::HMAC => %w[k SHA256], OpenSSL::BN => [1], OpenSSL::X509::Name => [], Psych::Emitter => [StringIO.new]
}.each do |klass, arguments|
  object = klass.allocate
  block = proc {} if [Enumerator, Fiber].include?(klass)
  result = object.send(:initialize, *arguments, &block)
  puts "#{klass.name || klass.superclass}: #{result.equal?(object) ? "self" : result.inspect}"
end
