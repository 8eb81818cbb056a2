module Psych
  class Parser
    # Where the latest event ended.
    def mark = Mark.new(*(@__mark || [0, 0, 0]))

    def __export(text, encoding)
      text.encode(encoding)
    rescue EncodingError
      text
    end

    private

    def _native_parse(handler, yaml, path)
      text = yaml.respond_to?(:read) ? __read_all(yaml) : String.try_convert(yaml) || String.new(yaml)
      encoding = { "UTF-8" => UTF8, "UTF-16LE" => UTF16LE, "UTF-16BE" => UTF16BE }[text.encoding.name]
      encoding ||= ANY if yaml.respond_to?(:read)
      text = __export(text, Encoding::UTF_8) unless encoding
      __parse_text(handler, text, encoding || UTF8, path, Encoding.default_internal)
    end

    # A stream in an encoding that libyaml lacks is read as if it had none.
    def __read_all(io)
      text = String.new
      while (chunk = io.read(16_384))
        chunk = String.__convert(chunk)
        break if chunk.empty?

        text << chunk.b
      end
      encoding = io.external_encoding if io.respond_to?(:external_encoding)
      %w[UTF-8 UTF-16LE UTF-16BE].include?(encoding&.name) ? text.force_encoding(encoding) : text
    end
  end

  class Emitter
    def initialize(io, options = nil)
      @__io = io
      self.line_width = options ? options.line_width : 0
      self.indentation = options ? options.indentation : 2
      self.canonical = options ? options.canonical : false
    end
  end
end
