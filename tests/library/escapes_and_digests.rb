# HTML and URL escapes keep a String's encoding, and digests read its bytes, whatever the encoding.
require "cgi/escape"
require "digest"
require "digest/bubblebabble"
require "erb"

["UTF-8", "ISO-8859-1", "Shift_JIS", "UTF-16LE"].each do |name|
  text = "<a b='±'>&*~".encode(name)
  results = [ERB::Util.h(text), CGI.escapeHTML(text), CGI.unescapeHTML(CGI.escapeHTML(text))]
  results += [CGI.escape(text), CGI.escapeURIComponent(text), CGI.unescape(CGI.escape(text), name)] unless name == "UTF-16LE"
  p results.map { [it.encoding == text.encoding, it.encode("UTF-8")] }
  p CGI.unescapeHTML("&#177;&#x41;&#0;&amp;lt;&nbsp;&#x;&#".encode(name)).b
  p %i[MD5 SHA1 RMD160 SHA256 SHA384 SHA512].map { Digest.const_get(it).hexdigest(text)[0, 8] }
end
p CGI.unescape("%zz%4%41+%ff"), Digest::MD5.bubblebabble("a"), Digest::SHA2.new(384).update("a").dup.base64digest
