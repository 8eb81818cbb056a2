# An error answers did_you_mean's questions before that is loaded, and the marks still come before the suggestion.
class Missing < NameError
  def detailed_message(...) = "#{super}!"
end

begin
  "text".revrese
rescue NoMethodError => e
  p e.corrections, e.original_message
  puts e.detailed_message(highlight: false)
end
puts Missing.new("gone").detailed_message(highlight: false)
