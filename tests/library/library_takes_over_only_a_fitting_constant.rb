# A library refuses a constant of the wrong kind each time that it is required, and adopts a class of the right kind.
Zlib = 1
class Digest; end
module StringScanner; end
%w[zlib zlib digest strscan].each do |name|
  require name
rescue TypeError => e
  puts e.message
end
Object.send(:remove_const, :Zlib)
p require("zlib"), Zlib.crc32("a")

class Date; end
Date.new
require "date"
p Date.new(2020, 1, 1).wday
