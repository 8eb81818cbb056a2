# HTML and URL escaping, in each direction.
require "cgi/escape"
require "erb/escape"

text = %(<a href="x?y=1&z='é' *~">)
p CGI.escapeHTML(text), CGI.unescapeHTML(CGI.escapeHTML(text) + "&#233;&#x41;&no;"), CGI.h("plain")
p CGI.escape(text), CGI.escapeURIComponent(text), CGI.unescape("a+b%C3%A9%zz%4"), CGI.unescapeURIComponent("a+b%20")
p CGI.unescape("%FF".b).encoding, CGI.unescape("%E9", "ISO-8859-1").encoding
p ERB::Escape.html_escape(text), ERB::Escape.html_escape(:"<"), ERB::Escape.html_escape(nil)
plain = +"plain"
p ERB::Escape.html_escape(plain).equal?(plain), CGI.escapeHTML(plain).equal?(plain)
