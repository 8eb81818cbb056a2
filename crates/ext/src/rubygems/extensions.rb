# Gems with C extensions, which Boule cannot build. It has native halves of its own for some, and each of those
# fits the Ruby half that comes with the standard library, so that Ruby half is used whatever version is asked for.
module Boule
  module Gems
    NATIVE = __native.each(&:freeze).freeze
    # Any version of these works without its extension, or with the one that Boule has.
    SELF_SUFFICIENT = %w[cgi pathname racc].freeze

    def self.supports?(name) = NATIVE.include?(name) || SELF_SUFFICIENT.include?(name)

    # The version of a native gem that comes with the standard library, and the folders that it adds to the load path.
    def self.provided(name)
      file = Dir.glob("{default/,}#{name}-[0-9]*.gemspec", base: File.join(BUNDLED, "specifications")).first or return
      full_name = File.basename(file, ".gemspec")
      folders = file.start_with?("default/") ? [] : [File.join(BUNDLED, "gems", full_name, "lib")]
      [full_name.delete_prefix("#{name}-"), folders]
    end

    def self.name_mismatch(spec, version)
      return if spec.version.to_s == version || !(@__named ||= Set.new).add?(spec.name)

      warn "boule: warning: #{spec.name} #{spec.version} was asked for, " \
           "but Boule has #{spec.name} #{version} built in, and uses that"
    end

    # Without the mark, Bundler ignores the gem, and RubyGems tries to build it whenever another depends on it.
    def self.mark_as_built(spec)
      return if File.exist?(spec.gem_build_complete_path)

      FileUtils.mkdir_p(spec.extension_dir)
      FileUtils.touch(spec.gem_build_complete_path)
    end

    # It goes above `Gem::Specification`, where Bundler wraps this method through an alias.
    module BasicSpecification
      # The other Ruby's extensions are put on the load path, so that `require` can say what they are.
      def extension_dir = Dir.glob(File.join(BUNDLED, "extensions/*/*", full_name)).first || super
    end

    module Specification
      def missing_extensions? = false

      def full_require_paths
        version, folders = Gems.provided(name) if NATIVE.include?(name) && !default_gem?
        return super unless version

        Gems.name_mismatch(self, version) if Gem.loaded_specs[name]&.version == self.version
        folders
      end
    end

    Gem::BasicSpecification.prepend(BasicSpecification)
    [Gem::Specification, Gem::StubSpecification].each { |kind| kind.prepend(Specification) }

    Gem.pre_install do |installer|
      spec = installer.spec
      next true if spec.extensions.empty?
      unless supports?(spec.name)
        raise Gem::InstallError, "#{spec.full_name} has a C extension, which Boule cannot build or load"
      end

      version, = provided(spec.name) if NATIVE.include?(spec.name)
      name_mismatch(spec, version) if version
      installer.define_singleton_method(:build_extensions) { Gems.mark_as_built(spec) }
      true
    end
  end
end
