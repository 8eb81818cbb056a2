module Psych
  class Parser
    def __opaque = true

    # How far libyaml has read, which may be past the latest event.
    def mark = Mark.new(*(@__mark || [0, 0, 0]))

    def __export(text, encoding)
      text.encode(encoding)
    rescue EncodingError
      text
    end

    private

    # A stream in an encoding that libyaml lacks is read as if it had none.
    def _native_parse(handler, yaml, path)
      if yaml.respond_to?(:read)
        encoding = yaml.external_encoding if yaml.respond_to?(:external_encoding)
        return __parse_source(handler, yaml, __number_of(encoding) || ANY, path)
      end
      text = String.__convert(yaml)
      encoding = __number_of(text.encoding)
      __parse_source(handler, encoding ? text : __export(text, Encoding::UTF_8), encoding || UTF8, path)
    end

    def __number_of(encoding) = { "UTF-8" => UTF8, "UTF-16LE" => UTF16LE, "UTF-16BE" => UTF16BE }[encoding&.name]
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
