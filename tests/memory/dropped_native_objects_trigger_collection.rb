# What OpenSSL and libyaml hold for dropped objects counts towards the next collection. (modes: interpreted, eager)
require "stringio"
require "yaml"
require_relative "../support/certificates"

def peak_mb = File.read("/proc/self/status")[/VmHWM:\s+(\d+)/, 1].to_i / 1024

large, = issue("large", hosts: Array.new(2000) { "DNS:#{"a" * 60}#{it}.test" }.join(","))
1000.times { OpenSSL::X509::Store.new.add_cert(large) }
4000.times { Psych::Emitter.new(StringIO.new) }
p peak_mb < 150
