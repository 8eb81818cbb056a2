module Prism
  module Backend
    version = %i[MAJOR_VERSION MINOR_VERSION PATCH_VERSION].map { Serialize.const_get(it) }
    Prism.const_set(:VERSION, version.join(".").freeze)
    raise LoadError, "Boule has a back end for Prism 1.8, not for #{VERSION}" unless version.first(2) == [1, 8]

    TABLES = Ractor.make_shareable(
      [version.pack("C*"), Serialize.const_get(:TOKEN_TYPES), Serialize.const_get(:Loader).const_get(:DIAGNOSTIC_TYPES)]
    )
    SWITCHES = "aelnpx".freeze
    FORWARDED = %i[* ** & ...].freeze

    class << self
      def valid?(source, options) = Prism.__is_valid(checked(source), settings(**options.except(:freeze)))

      def serialize(parts, source, options)
        Prism.__serialize(checked(source), settings(**options.except(:freeze)), parts, TABLES)
      end

      def load(loader, parts, source, options)
        serialized = serialize(parts, source, options)
        Serialize.public_send(loader, String.new(source), serialized, options.fetch(:freeze, false))
      end

      def read(path)
        File.binread(checked(path)).force_encoding(Encoding::UTF_8)
      rescue SystemCallError => e
        raise e.class, path, cause: nil
      end

      private

      def checked(value, type = String)
        type === value ? value : raise(TypeError, "wrong argument type #{value.class} (expected #{type})")
      end

      def settings(filepath: nil, line: nil, encoding: nil, frozen_string_literal: nil, command_line: nil,
                   version: nil, main_script: false, partial_script: false, scopes: nil)
        name = Encoding.find(encoding).name if encoding
        [filepath && checked(filepath), line || 1, name, encoding == false, frozen_string_literal,
         switches(command_line || ""), syntax(version), main_script, partial_script,
         checked(scopes || [], Array).map { scope(it) }]
      end

      def switches(letters)
        checked(letters).chars.uniq.sum do |letter|
          1 << (SWITCHES.index(letter) or raise ArgumentError, "invalid command line flag: '#{letter}'")
        end
      end

      # The library has no nodes for the syntax that came after 4.0.
      def syntax(version)
        case version && checked(version)
        when nil, "latest", "current", /\A(3\.5|4\.[01])(\.\d+)?\z/ then "4.0"
        when /\A3\.[34](\.\d+)?\z/ then version[0, 3]
        else raise ArgumentError, "invalid version: #{version}"
        end
      end

      def scope(scope)
        return [scope.map { checked(it, Symbol) }, 0] if Array === scope
        raise TypeError, "wrong argument type #{scope.class} (expected Array or Prism::Scope)" unless Scope === scope

        forwarding = scope.forwarding.uniq.sum do |name|
          1 << (FORWARDED.index(checked(name, Symbol)) or raise ArgumentError, "invalid forwarding value: #{name}")
        end
        [scope.locals.map { checked(it, Symbol) }, forwarding]
      end
    end
  end
  private_constant :Backend

  class << self
    def parse(source, **options) = Backend.load(:load_parse, :tree, source, options)
    def lex(source, **options) = Backend.load(:load_lex, :tokens, source, options)
    def parse_lex(source, **options) = Backend.load(:load_parse_lex, :both, source, options)
    def parse_comments(source, **options) = lex(source, **options).comments
    def parse_success?(source, **options) = Backend.valid?(source, options)
    def parse_failure?(source, **options) = !Backend.valid?(source, options)

    def dump(source, **options)
      serialized = Backend.serialize(:tree, source, options)
      options[:freeze] ? serialized.freeze : serialized
    end

    def profile(source, **options)
      Backend.valid?(source, options)
      nil
    end

    # What follows `__END__` is left in the stream, unless that line is inside a literal.
    def parse_stream(stream, **options)
      source = +""
      while (line = stream.gets)
        source << line
        break if line.chomp == "__END__" && Backend.valid?(source, options)
      end
      parse(source, **options)
    end

    {
      parse_file: :parse, lex_file: :lex, parse_lex_file: :parse_lex, parse_file_comments: :parse_comments,
      parse_file_success?: :parse_success?, parse_file_failure?: :parse_failure?,
      dump_file: :dump, profile_file: :profile
    }.each do |name, of_source|
      define_method(name) { |path, **options| public_send(of_source, Backend.read(path), **options, filepath: path) }
    end
  end

  class StringQuery
    def self.local?(string) = Prism.__is_name(:local, string)
    def self.constant?(string) = Prism.__is_name(:constant, string)
    def self.method_name?(string) = Prism.__is_name(:method, string)
  end
end
