# The gems that come with the standard library have their sources there, and at most another Ruby's builds.
# Each is built in Boule's own folder when a program first requires its extension.
module Boule
  module Gems
    module OnDemand
      @features = {}
      @failures = {}

      class << self
        def applies_to?(spec) = spec.base_dir == BUNDLED && !spec.default_gem? && !Linked::NAMES.include?(spec.name)

        def provides?(spec, feature)
          applies_to?(spec) && spec.extensions.any? && features(spec).include?(feature.delete_suffix(".so"))
        end

        # Whether requiring the feature again may succeed. A failure is not tried twice by one process.
        def supply(feature)
          spec = Gem.loaded_specs.values.find { |loaded| provides?(loaded, feature) }
          return false if !spec || Gems.built?(spec)

          reason = @failures[spec.name] ||= failure_of_build(spec)
          raise LoadError, "cannot load such file -- #{feature} (#{spec.full_name} could not be built: #{reason})" if reason

          true
        end

        # Runs in a process of its own. The sources are copied, since the standard library is only read.
        def build(spec_file)
          require "rubygems/ext"
          require "tmpdir"
          spec = Gem::Specification.load(spec_file)
          FileUtils.mkdir_p(spec.extension_dir)
          File.open(spec.extension_dir) do |lock|
            lock.flock(File::LOCK_EX)
            Dir.mktmpdir { |folder| build_copy(spec, File.join(folder, spec.full_name)) } unless Gems.built?(spec)
          end
        end

        private

        def features(spec)
          @features[spec.full_name] ||= spec.extensions.flat_map do |script|
            path = File.join(spec.full_gem_path, script)
            File.file?(path) ? File.binread(path).scan(/create_makefile[ (]*["']([^"']+)/).flatten : []
          end
        end

        def failure_of_build(spec)
          return "that needs a C compiler and make" unless Gems.compiler?

          folder = spec.extension_dir
          folder = File.dirname(folder) until File.exist?(folder)
          return "#{folder} cannot be written" unless File.writable?(folder)

          warn "boule: building #{spec.full_name}'s extension, which is needed only once" if STDERR.tty?
          Subprocess.failure_of(:OnDemand, :build, spec.loaded_from)
        end

        def build_copy(spec, folder)
          FileUtils.cp_r(spec.full_gem_path, folder)
          FileUtils.chmod_R("u+w", folder)
          FileUtils.rm_f(Dir.glob("**/*.{o,so}", base: folder).map { |file| File.join(folder, file) })
          spec.full_gem_path = folder
          Gem::Ext::Builder.new(spec, []).build_extensions
        rescue Gem::Ext::BuildError
          raise Gem::InstallError, "see #{File.join(spec.extension_dir, "gem_make.out")}"
        end
      end

      module Folders
        def default_ext_dir_for(base_dir)
          return super unless base_dir == BUNDLED

          File.join(default_dir, "extensions", Gem::Platform.local.to_s, extension_api_version)
        end
      end
      Gem.singleton_class.prepend(Folders)

      module Specification
        def missing_extensions? = !OnDemand.applies_to?(self) && super
        def contains_requirable_file?(file) = super || OnDemand.provides?(self, file)

        def build_extensions
          super unless OnDemand.applies_to?(self)
        end
      end
      [Gem::Specification, Gem::StubSpecification].each { |kind| kind.prepend(Specification) }
    end

    def self.__build_on_demand(feature) = OnDemand.supply(feature)
  end
end
