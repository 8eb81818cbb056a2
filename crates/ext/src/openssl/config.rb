module OpenSSL
  class ConfigError < OpenSSLError; end

  class Config
    include Enumerable

    DEFAULT_CONFIG_FILE = __default_file().freeze

    class << self
      alias load new

      def parse(source) = allocate.__parse(OpenSSL.__bytes(source)).freeze
      def parse_config(source) = parse(source).then { |config| config.sections.to_h { [it, config[it]] } }
    end

    def initialize(path = nil)
      __check_frozen
      __read(path) unless path.nil?
      freeze
    end

    def initialize_copy(original) = __share(original).freeze
    def [](section) = __pairs(section).to_h
    def inspect = "#<#{self.class} sections=#{sections.inspect}>"

    def each
      return to_enum unless block_given?

      sections.each { |section| __pairs(section).each { |name, value| yield [section, name, value] } }
      self
    end

    def to_s
      sections.each_with_object("".b) do |section, text|
        text << "[ " << section << " ]\n"
        __pairs(section).each { |name, value| text << name << "=" << value << "\n" }
        text << "\n"
      end
    end
  end
end
