# Compiled code lends some native methods a literal's frozen original, or one Range for all calls.
# What they give back must be as new as ever, also where they have nothing to change.
require "stringio"
require "strscan"
CALLS = <<~'RUBY'.lines(chomp: true)
  "ab" + ""|"" + "ab"|"ab" * 1|"ab" % []|format("ab")|format("%s", "ab")|"ab".b|"ab".encode("UTF-8")|"ab".encode("binary")
  "ab".ljust(0, "x")|"ab".rjust(0)|"ab".center(1, "x")|"ab".delete("x")|"ab".squeeze("x")|"ab".tr("x", "y")|"ab".tr_s("x", "y")
  "ab".split(",")|"ab".split("b", 1)|"ab".unpack("a*")|"ab".unpack1("a*")|"ab".byteslice(0..)|"ab".byteslice(0, 2)
  text["ab"]|text[0..]|text[0..i & 1]|text[..-1]|text[1...i & 3]|text[9..]|text.sub("ab", "cd")|text.gsub("ab", "cd")
  text.sub("ab") { _1 }|text.sub!("x", "y")|text.scan("ab")|text.chomp("x")|text.delete_prefix("x")|text.replace("cd")
  text.prepend("cd")|text.concat("c", "d")|text.insert(0, "cd")|text.append_as_bytes("cd")|text.force_encoding("binary")
  (text.sub("a", "") && $~[0])|("ab".index(/b/) && $~.pre_match)|("ab".start_with?(/a/) && $~[0])
  [text].join("ab")|[] * "ab"|[text].pack("a*")|[1, 2, 3][1..i & 3]|[1, 2, 3][..-2]|File.join("ab")|Regexp.escape("ab")
  Time.utc(2000).strftime("ab")|StringScanner.new(text).scan("ab")|StringIO.new.tap { _1.write("ab") }.string
RUBY

def spoil(result) = result.is_a?(Array) ? result.each { spoil(_1) } << 0 : result.is_a?(String) && result << "!"

CALLS.flat_map { _1.split("|") }.each_with_index do |call, index|
  eval "def call#{index}(text, i) = #{call}"
  results = Array.new(3000) { send(:"call#{index}", +"ab", _1) }
  puts "#{call}: #{results.map(&:inspect).uniq.join(" ")}, #{results.uniq(&:object_id).size} objects"
  results.each { spoil(_1) }
  p results.map(&:inspect).uniq
end
