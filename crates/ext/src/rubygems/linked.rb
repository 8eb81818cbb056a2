# Gems that can do without a build. Each native half that is linked into Boule fits the standard library's version of
# its gem, which therefore is never built. Any other version is, if there is a compiler; while it is not, the standard
# library's stands in for it, with a warning.
module Boule
  module Gems
    module Linked
      NAMES = Gems.__native.each(&:freeze).freeze
      # Any version of these works without its extension, or with the one that Boule has.
      SELF_SUFFICIENT = %w[cgi pathname racc].freeze

      @standard = {}
      @warned = Set.new

      class << self
        def build_optional?(spec)
          (NAMES.include?(spec.name) || SELF_SUFFICIENT.include?(spec.name)) && Gems.packaged?(spec)
        end

        def skip_build?(spec) = build_optional?(spec) && (standard?(spec) || !Gems.compiler?)

        # Whether it was installed without a build that could now be made.
        def build_due?(spec)
          build_optional?(spec) && !spec.default_gem? && spec.base_dir != BUNDLED && spec.extensions.any? &&
            !Gems.built?(spec) && !skip_build?(spec)
        end

        # The folders to put on the load path in place of the gem's own, if the standard library's version is used.
        def stand_in_folders(spec)
          return if !NAMES.include?(spec.name) || spec.default_gem? || spec.extensions.empty? || !Gems.packaged?(spec)

          standard(spec.name)&.last if standard?(spec) || !Gems.built?(spec)
        end

        def warn_of_stand_in(spec)
          return if standard?(spec) || !stand_in_folders(spec) || !@warned.add?(spec.name)

          warn "boule: warning: #{spec.name} #{spec.version} is not built, so #{standard(spec.name).first} is used. " \
               "With a C compiler and make, run `bundle install` or `gem pristine #{spec.name} -v #{spec.version}`."
        end

        private

        def standard?(spec) = NAMES.include?(spec.name) && standard(spec.name)&.first == spec.version.to_s

        # The version that comes with the standard library, and the folders that it adds to the load path.
        def standard(name)
          @standard[name] ||= begin
            file = Dir.glob("{default/,}#{name}-[0-9]*.gemspec", base: File.join(BUNDLED, "specifications")).first
            full_name = file && File.basename(file, ".gemspec")
            file && [full_name.delete_prefix("#{name}-"),
                     file.start_with?("default/") ? [] : [File.join(BUNDLED, "gems", full_name, "lib")]]
          end
        end
      end

      module Specification
        def missing_extensions? = !Linked.build_optional?(self) && super
        def require_paths = Linked.stand_in_folders(self)&.dup || super

        def build_extensions
          super unless Linked.skip_build?(self)
        end

        def full_require_paths
          folders = Linked.stand_in_folders(self) or return super
          Linked.warn_of_stand_in(self) if Gem.loaded_specs[name]&.version == version
          folders.dup
        end
      end
      [Gem::Specification, Gem::StubSpecification].each { |kind| kind.prepend(Specification) }

      module SkippedBuild
        def build_extensions = Linked.skip_build?(spec) ? Linked.warn_of_stand_in(spec) : super
      end

      Gem.pre_install do |installer|
        installer.extend(SkippedBuild)
        true
      end
    end
  end
end
