# Boule's builds are in a folder of `extensions` that no other Ruby reads, and nowhere else, so a gem home can be shared.
module Boule
  module Gems
    BUILD_RECORDS = %w[gem.build_complete gem_make.out mkmf.log].freeze

    def self.built?(spec) = File.exist?(spec.gem_build_complete_path)

    # As opposed to a checkout that a Gemfile's `git:` or `path:` names.
    def self.packaged?(spec) = spec.full_gem_path.end_with?("/gems/#{spec.full_name}")

    def self.compiler?
      [RbConfig::CONFIG["CC"], ENV.fetch("MAKE", "make")].all? { |command| command_path(command[/\S*/]) }
    end

    # The extensions that were compiled for another Ruby in a gem's folder, by their paths in it.
    def self.foreign_extensions(folder)
      Dir.glob("**/*.so", base: folder).select { |file| __built_for_another_ruby?(File.join(folder, file)) }
    end

    # Installing a gem empties its folder, where another Ruby that shares it has copies of its own builds.
    def self.keep_foreign_builds(installer)
      folder = installer.gem_dir.to_s
      builds = foreign_extensions(folder).map { |file| File.join(folder, file) }.to_h { |path| [path, File.binread(path)] }
      installer.define_singleton_method(:extract_files) do
        super()
        builds.each do |path, contents|
          FileUtils.mkdir_p(File.dirname(path))
          File.binwrite(path, contents, perm: 0o755) unless File.exist?(path)
        end
      end
    end

    # A build may also make what its gem opens by a path in `lib`, such as a library for FFI. That suits any Ruby.
    def self.copy_plain_products(spec)
      (Dir.glob("**/*", base: spec.extension_dir) - BUILD_RECORDS).each do |file|
        product, copy = File.join(spec.extension_dir, file), File.join(spec.full_gem_path, spec.raw_require_paths.first, file)
        next if !File.file?(product) || File.exist?(copy) || __built_for_boule?(product)

        FileUtils.mkdir_p(File.dirname(copy))
        FileUtils.cp(product, copy, preserve: true)
      end
    end

    module BuildFolders
      def extension_api_version = Gems.__extension_api
      def install_extension_in_lib = false
    end
    Gem.singleton_class.prepend(BuildFolders)

    Gem.pre_install do |installer|
      keep_foreign_builds(installer) if installer.spec.extensions.any?
      true
    end

    Gem.post_build do |installer|
      copy_plain_products(installer.spec) if installer.spec.extensions.any?
      true
    end
  end
end
