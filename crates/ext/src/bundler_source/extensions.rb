module Boule
  module Gems
    # Bundler's view of an installed gem does not ask RubyGems whether it is built.
    module BundlerStub
      def missing_extensions?
        return false if Linked.build_optional?(stub) || OnDemand.applies_to?(stub)

        Precompiled.unbuilt?(stub) || super
      end
    end

    module BundlerSource
      # Bundler removes from `vendor/cache` itself whatever the lockfile does not name.
      SOURCE_GEMS = "boule"

      def install(spec, options = {})
        is_local = options.fetch(:local) { !@allow_remote }
        servers = is_local ? [] : remotes.map { |uri| self.class::Remote.new(uri).uri.to_s }
        folders = [cache_path.to_s, File.join(cache_path, SOURCE_GEMS)]
        Origin.during(folders:, remotes: servers, checksum: __locked_checksum_of_source(spec)) { super }
      end

      def cache(spec, custom_path = nil)
        super
        files = Gem.path.flat_map { |home| Precompiled.source_gems(spec, home) }
        return if files.empty?

        folder = File.join(::Bundler.app_cache(custom_path), SOURCE_GEMS)
        ::Bundler::FileUtils.mkdir_p(folder)
        ::Bundler::FileUtils.cp(files, folder)
      end

      protected

      def installed?(spec) = super && !Linked.build_due?(spec)

      private

      def __locked_checksum_of_source(spec)
        return unless respond_to?(:checksum_store)

        source = ::Bundler::LazySpecification.new(spec.name, spec.version, Gem::Platform::RUBY)
        checksum_store.to_lock(source)[/sha256=(\h+)/, 1]
      end
    end

    # A standalone bundle works out the name of the extensions' folder as CRuby would, unless it is left as it is.
    module BundlerStandalone
      private def extensions_dir = /(?!)/
    end

    if defined?(::Bundler::Source::Rubygems)
      ::Bundler::StubSpecification.prepend(BundlerStub)
      ::Bundler::Source::Rubygems.prepend(BundlerSource)
      class ::Bundler::Standalone
        prepend BundlerStandalone
      end
    end
  end
end
