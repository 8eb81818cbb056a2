# Zlib's errors, constants and checksums.
module Zlib
  VERSION = "3.2.3"

  class Error < StandardError; end
  %i[StreamEnd NeedDict DataError StreamError MemError BufError VersionError InProgressError].each do |name|
    const_set(name, Class.new(Error))
  end

  {
    BINARY: 0, ASCII: 1, TEXT: 1, UNKNOWN: 2,
    NO_COMPRESSION: 0, BEST_SPEED: 1, BEST_COMPRESSION: 9, DEFAULT_COMPRESSION: -1,
    DEFAULT_STRATEGY: 0, FILTERED: 1, HUFFMAN_ONLY: 2, RLE: 3, FIXED: 4,
    MAX_WBITS: 15, DEF_MEM_LEVEL: 8, MAX_MEM_LEVEL: 9, NO_FLUSH: 0, SYNC_FLUSH: 2, FULL_FLUSH: 3, FINISH: 4,
    OS_MSDOS: 0, OS_AMIGA: 1, OS_VMS: 2, OS_UNIX: 3, OS_CODE: 3, OS_VMCMS: 4, OS_ATARI: 5, OS_OS2: 6, OS_MACOS: 7,
    OS_ZSYSTEM: 8, OS_CPM: 9, OS_TOPS20: 10, OS_WIN32: 11, OS_QDOS: 12, OS_RISCOS: 13, OS_UNKNOWN: 255
  }.each { |name, value| const_set(name, value) }

  def self.__sum(is_crc, data, sum)
    initial = is_crc ? 0 : 1
    sum = sum.nil? ? initial : __to_integer(sum)
    unless sum.__is_fixnum || (-(2**63)...2**64).cover?(sum)
      raise RangeError, "bignum too big to convert into 'unsigned long'"
    end
    return initial if data.nil?

    sum &= 0xffff_ffff
    return __update_sum(is_crc, sum, data) unless IO === data

    while (chunk = data.read(65_536))
      sum = __update_sum(is_crc, sum, chunk)
    end
    sum
  end

  def crc32(data = nil, sum = nil) = Zlib.__sum(true, data, sum)
  def adler32(data = nil, sum = nil) = Zlib.__sum(false, data, sum)
  def crc_table = Array.new(256) { |byte| Zlib.__update_sum(true, 0xffff_ffff, byte.chr) ^ 0xffff_ffff }
  module_function :crc32, :adler32, :crc_table
end
