# A version manager writes `boule-0.1.0` in the file that a Gemfile's `ruby file:` takes for a version of Ruby.
module Boule
  module Gems
    module VersionFile
      def normalize_ruby_file(name)
        named = super
        wanted = named[/\Aboule-(\S+)/, 1] or return named
        return RUBY_VERSION if wanted == VERSION

        raise ::Bundler::GemfileError, "This is Boule #{VERSION}, but #{name} names Boule #{wanted}"
      end
    end

    ::Bundler::RubyDsl.prepend(VersionFile) if defined?(::Bundler::RubyDsl)
  end
end
