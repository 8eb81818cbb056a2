# An object whose state freezing does not protect cannot be shared.
%w[date digest monitor psych stringio strscan zlib].each { require it }

objects = [StringIO.new, Class.new(StringScanner).new(""), Zlib::Inflate.new, Psych::Parser.new, Digest::MD5.new,
           Monitor.new, Random.new, ObjectSpace::WeakMap.new, Date.new(2020)]
objects.each do |object|
  p Ractor.shareable?(Ractor.make_shareable(object))
rescue Ractor::Error => e
  p e.class
end
