# A digest takes on the state only of one with the same algorithm.
require "digest"
require_relative "../support/attempt"

attempt { Digest::SHA1.new.__send__(:initialize_copy, Digest::SHA1.new << "a") }
attempt { Digest::SHA1.new.__send__(:initialize_copy, Digest::RMD160.new) }
