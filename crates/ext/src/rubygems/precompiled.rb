# A platform gem that holds an extension for another Ruby is installed as it is, so that lockfiles, checksums and other
# Rubies see nothing unusual. What Boule loads is the source gem of the same version, which is installed with whatever
# building it needs in a gem home inside the platform gem's extension folder.
module Boule
  module Gems
    module Precompiled
      INNER_HOME = "source"
      # Lists the folders for the load path, relative to the inner gem home. It is written last.
      REQUIRE_PATHS = "require_paths"

      class << self
        def unbuilt?(spec) = for_platform?(spec) && !require_paths(spec) && Gems.foreign_extensions(spec.full_gem_path).any?

        def require_paths(spec)
          return unless for_platform?(spec) && File.exist?(list = File.join(home(spec), REQUIRE_PATHS))

          File.readlines(list, chomp: true).map { |path| File.join(home(spec), path) }
        end

        def source_folder(spec) = File.join(home(spec), "gems", "#{spec.name}-#{spec.version}")

        # The files from which it could be built again, if it is installed in that gem home.
        def source_gems(spec, gem_home)
          pattern = "extensions/*/#{Gem.extension_api_version}/#{spec.full_name}/#{INNER_HOME}/cache/*.gem"
          Dir.glob(pattern, base: gem_home).map { |file| File.join(gem_home, file) }
        end

        def install(installer)
          spec, origin = installer.spec, Origin.of(installer)
          source = origin.source_gem(spec)
          announce(installer, "Building #{spec.name} #{spec.version} from source, since #{spec.full_name} is for another Ruby")
          environment = { "GEM_HOME" => home(spec), "GEM_PATH" => [installer.gem_home, *Gem.path, BUNDLED].join(":") }
          settings = { build_args: installer.send(:build_args),
                       policy: installer.options[:security_policy]&.then { Gem::Security::Policies.key(_1) } }
          failure = Subprocess.failure_of(:Precompiled, :build, source, origin, settings, environment:)
          raise Gem::InstallError, "building it from source failed: #{failure}" if failure

          origin.keep(source_gems(spec, installer.gem_home))
        rescue Gem::InstallError => error
          FileUtils.rm_rf(installer.gem_dir) unless File.exist?(installer.spec_file)
          # Bundler would print the backtrace.
          raise Gem::InstallError, "#{spec.full_name} is compiled for another Ruby, and #{error.message}", [], cause: nil
        end

        # Runs in a process of its own, whose gem home is the inner one.
        def build(source, origin, settings)
          require "rubygems/dependency_installer"
          require "tmpdir"
          # No other Ruby reads this home.
          BuildFolders.define_method(:install_extension_in_lib) { true }
          Gem.sources = origin.remotes
          wanted = Gem::Package.new(source).spec
          installed = Dir.mktmpdir do |folder|
            origin.local_dependencies(wanted).each { |file| FileUtils.cp(file, folder) }
            Dir.chdir(folder) { install_with_dependencies(source, origin, **settings) }
          end
          paths = installed.find { |spec| spec.name == wanted.name }.full_require_paths
          File.write(File.join(Gem.dir, REQUIRE_PATHS), paths.map { |path| "#{path.delete_prefix("#{Gem.dir}/")}\n" }.join)
        end

        private

        def for_platform?(spec) = spec.platform.is_a?(Gem::Platform) && Gems.packaged?(spec)
        def home(spec) = File.join(spec.extension_dir, INNER_HOME)

        # Bundler hides what RubyGems says.
        def announce(installer, text) = Origin.from_bundler ? ::Bundler.ui.info(text) : installer.say(text)

        def install_with_dependencies(source, origin, build_args:, policy:)
          options = { build_args:, security_policy: Gem::Security::Policies[policy], minimal_deps: true, document: [],
                      bin_dir: File.join(Gem.dir, "bin"), user_install: false }
          begin
            Gem::DependencyInstaller.new(domain: :local, **options).install(source)
          rescue Gem::UnsatisfiableDependencyError
            raise if origin.remotes.empty?

            Gem::DependencyInstaller.new(domain: :both, **options).install(source)
          end
        end
      end

      module Specification
        def missing_extensions? = Precompiled.unbuilt?(self) || super
        def require_paths = Precompiled.require_paths(self) || super
        def full_require_paths = Precompiled.require_paths(self) || super

        private

        def have_file?(file, suffixes)
          folders = Precompiled.require_paths(self) or return super
          folders.product(suffixes).any? { |folder, suffix| File.file?(File.join(folder, file + suffix)) }
        end
      end
      [Gem::Specification, Gem::StubSpecification].each { |kind| kind.prepend(Specification) }

      # A command may load its library by a relative path.
      module Commands
        def bin_file(name)
          command = File.join(Precompiled.source_folder(self), bindir, name) if Precompiled.require_paths(self)
          command && File.file?(command) ? command : super
        end
      end
      Gem::Specification.prepend(Commands)

      Gem.post_build do |installer|
        install(installer) if unbuilt?(installer.spec)
        true
      end
    end
  end
end
