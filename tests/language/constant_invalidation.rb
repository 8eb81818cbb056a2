# A site that has read a constant sees it shadowed and removed.
require_relative "../support/attempt"

LIMIT = :top
module Limits
  LIMIT = :included
end
class Reader
  def self.limit = LIMIT
end
p Reader.limit
Reader.include(Limits)
p Reader.limit
Reader.const_set(:LIMIT, :own)
p Reader.limit
[Reader, Limits, Object].each do |owner|
  owner.send(:remove_const, :LIMIT)
  attempt { Reader.limit }
end
