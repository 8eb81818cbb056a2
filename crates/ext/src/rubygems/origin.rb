module Boule
  module Gems
    # Where a precompiled gem came from, and so where its source gem is looked for: in folders, and then on servers.
    # `checksum` is the SHA-256 that a lockfile gives for the source gem, and `cache` is where downloads go.
    Origin = Struct.new(:folders, :remotes, :checksum, :cache) do
      # Bundler knows more than its installer is told.
      def self.during(folders:, remotes:, checksum:)
        Thread.current[:__boule_gem_origin] = new(folders, remotes, checksum)
        yield
      ensure
        Thread.current[:__boule_gem_origin] = nil
      end

      def self.from_bundler = Thread.current[:__boule_gem_origin]

      def self.of(installer)
        given = from_bundler || new([Dir.pwd], installer.options[:domain] == :local ? [] : Gem.sources.to_a)
        caches = [installer.gem_home, *Gem.path].map { |home| File.join(home, "cache") }
        folders = [*given.folders, File.dirname(installer.gem), *caches].map { |folder| File.expand_path(folder) }
        new(folders.uniq, given.remotes, given.checksum, File.expand_path(caches.first))
      end

      def source_gem(spec)
        name = "#{spec.name}-#{spec.version}.gem"
        path = folders.map { |folder| File.join(folder, name) }.find { |file| File.file?(file) } || download(name)
        verify(path, spec)
        path
      end

      # The files in the folders that may be what a gem depends on, however indirectly.
      def local_dependencies(spec, seen = Set.new)
        spec.runtime_dependencies.select { |dependency| seen.add?(dependency.name) }.flat_map do |dependency|
          files = folders.flat_map do |folder|
            Dir.glob("#{dependency.name}-[0-9]*.gem", base: folder).map { |file| File.join(folder, file) }
          end
          files + files.flat_map { |file| local_dependencies(Gem::Package.new(file).spec, seen) }
        end
      end

      # For `gem pristine`, which needs no server.
      def keep(files)
        FileUtils.mkdir_p(cache)
        files.each { |file| FileUtils.cp(file, cache) unless File.exist?(File.join(cache, File.basename(file))) }
      end

      private

      def download(name)
        require "rubygems/remote_fetcher"
        fetcher = Gem::RemoteFetcher.new(Gem.configuration[:http_proxy])
        reasons = remotes.map do |remote|
          contents = fetcher.fetch_path("#{remote.chomp("/")}/gems/#{name}")
          FileUtils.mkdir_p(cache)
          return File.join(cache, name).tap { |path| Gem.write_binary(path, contents) }
        rescue Gem::RemoteFetcher::FetchError => error
          error.message
        end
        reason = reasons.empty? ? "it is not in #{folders.first}, and no server may be asked" : reasons.join("; ")
        raise Gem::InstallError, "Boule must build it from #{name}, which could not be had: #{reason}"
      ensure
        fetcher&.close_all
      end

      def verify(path, spec)
        if checksum && Gem::Security.create_digest("SHA256").file(path).hexdigest != checksum
          raise Gem::InstallError, "its source, #{path}, does not have the lockfile's checksum"
        end
        return if Gem::Package.new(path).spec.full_name == "#{spec.name}-#{spec.version}"

        raise Gem::InstallError, "#{path} is not its source"
      rescue Gem::Package::Error => error
        raise Gem::InstallError, "its source, #{path}, is damaged: #{error.message}"
      end
    end
  end
end
