# The files of encodings and conversions can be required, and the two lists of them already are.
require_relative "../support/attempt"

%w[encdb trans/transdb.so koi8_u koi8_u.so trans/korean trans/korean utf_8 unknown].each do |name|
  attempt { require "enc/#{name}" }
end
