module Boule
  module Extensions
    class << self
      CONVERSION_FLAGS = {
        [:invalid, :replace] => 0x2, [:undef, :replace] => 0x20, [:universal_newline, true] => 0x100,
        [:crlf_newline, true] => 0x1000, [:cr_newline, true] => 0x2000, [:lf_newline, true] => 0x4000,
        [:xml, :text] => 0x8030, [:xml, :attr] => 0x110030
      }.freeze

      def __conversion_options(flags, options)
        raise ArgumentError, "conversion options must be a frozen Hash" unless options.nil? || options.frozen?

        CONVERSION_FLAGS.select { |_, bits| flags & bits == bits }.keys.to_h.merge(options || {})
      end

      def __split_conversion_options(options)
        flags = CONVERSION_FLAGS.sum { |(name, value), bits| options[name] == value ? bits : 0 }
        flags |= CONVERSION_FLAGS.fetch([:"#{options[:newline]}_newline", true], 0)
        kept = options.slice(:replace, :fallback)
        [flags, (kept.freeze unless kept.empty?)]
      end

      def __rb_str_encode(string, to, flags, options) = string.encode(to, **__conversion_options(flags, options))

      def __rb_str_conv_enc_opts(string, from, to, flags, options)
        from ||= string.encoding
        return string if to.nil? || from == to
        if to == Encoding::BINARY || string.ascii_only? && to.ascii_compatible?
          return string.encoding == to ? string : string.dup.force_encoding(to)
        end

        string.encode(to, from, **__conversion_options(flags, options))
      rescue EncodingError
        string
      end

      def __open_converter(from, to, flags, options)
        Encoding::Converter.new(from, to, flags).tap { it.replacement = options[:replace] if options&.key?(:replace) }
      rescue Encoding::ConverterNotFoundError
        nil
      end

      def __rb_econv_has_convpath_p(from, to) = !__open_converter(from, to, 0, nil).nil?
      def __rb_econv_substr_append(converter, input, start, length, *) = __rb_econv_str_append(converter, input.byteslice(start, length), *)
      def __rb_econv_open_exc(from, to) = Encoding::ConverterNotFoundError.new("code converter not found (#{from} to #{to})")

      def __convert_part(converter, input, output, room, flags)
        results = %i[invalid_byte_sequence undefined_conversion destination_buffer_full source_buffer_empty finished
                     after_output incomplete_input]
        results.index(converter.primitive_convert(input, output, nil, room, flags))
      end

      def __rb_econv_str_append(converter, input, output, flags)
        output ||= String.new
        __convert_part(converter, input.dup, output, nil, flags)
        __rb_econv_check_error(converter)
        output
      end

      def __ascii_compatible_name(name) = Encoding::Converter.asciicompat_encoding(name)&.name
      def __rb_econv_insert_output(converter, text, encoding) = __status { converter.insert_output(text.force_encoding(encoding)) }
      def __rb_econv_set_replacement(converter, text, encoding) = __status { converter.replacement = text.force_encoding(encoding) }

      # C is told of a failure by the result.
      def __status
        yield
        0
      rescue EncodingError, ArgumentError
        -1
      end

      def __rb_econv_check_error(converter) = converter.last_error&.then { raise it }

      def __rb_enc_reg_new(source, encoding, options) = Regexp.new(source.force_encoding(encoding), options)
      def __rb_reg_new_str(source, options) = Regexp.new(source, options)
      def __rb_reg_regcomp(source) = Regexp.new(source)
      def __rb_reg_nth_match(number, match) = match && match[number]
      def __rb_reg_nth_defined(number, match) = (!match[number].nil? if match && number < match.size)
      def __rb_reg_last_match(match) = match && match[0]
      def __rb_reg_match_pre(match) = match&.pre_match
      def __rb_reg_match_post(match) = match&.post_match
      def __rb_reg_match_last(match) = match&.captures&.compact&.last
    end
  end
end
