# Keys that need converting, the causes of errors, and options that are ignored.
require "json"

class Shouted < String
  def to_s = self
  def to_json(*) = upcase.inspect
end
puts JSON.generate(Shouted.new("key") => 1)
puts JSON::Coder.new { |text, _is_key| text.scrub("?") }.dump("a\xFF" => "b\xFF")
p JSON::State.new.tap { _1.buffer_initial_length = 0 }.buffer_initial_length

[
  -> { JSON.generate("\x82".b) }, -> { JSON.parse("\"\x80\"".dup.force_encoding("US-ASCII")) },
  -> { JSON.parse('{"a":1,"a":2}', symbolize_names: true, allow_duplicate_key: false) }
].each do |fault|
  fault.call
rescue JSON::JSONError, EncodingError => e
  p [e.class, e.cause.class, e.message]
end
