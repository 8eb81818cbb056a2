class StringScanner
  Version = "3.1.6".freeze
  Id = "$Id$".freeze

  def self.must_C_version = self
end

ScanError = StringScanner::Error unless Object.const_defined?(:ScanError)

require "strscan/strscan"
