class CGI
  module EscapeExt
    def escapeHTML(string) = __escape_html(string) || super
    def unescapeHTML(string) = __unescape_html(string) || super
    def escape(string) = __escape_url(string, true) || super
    def escapeURIComponent(string) = __escape_url(string, false) || super
    def unescape(string, charset = nil) = __in_charset(__unescape_url(string, true), string, charset) || super

    def unescapeURIComponent(string, charset = nil)
      __in_charset(__unescape_url(string, false), string, charset) || super
    end

    alias escape_uri_component escapeURIComponent
    alias unescape_uri_component unescapeURIComponent

    def __in_charset(bytes, original, charset)
      return unless bytes

      charset ||= (CGI.class_variable_defined?(:@@accept_charset) ? CGI : Escape).class_variable_get(:@@accept_charset)
      bytes.force_encoding(charset).valid_encoding? ? bytes : bytes.force_encoding(original.to_str.encoding)
    end
  end

  Escape.prepend(EscapeExt)
  extend EscapeExt
end
