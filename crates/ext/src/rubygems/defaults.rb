# Gems install into Boule's own folder. Those that come with the standard library are only read.
module Boule
  private_constant :Gems

  module Gems
    BUNDLED = File.join(RbConfig::CONFIG["rubylibprefix"], "gems", RbConfig::CONFIG["ruby_version"])
    # In place of the `ruby/4.0.0` that RubyGems and Bundler would make of the engine's name.
    SCOPE = File.join("boule", RbConfig::CONFIG["ruby_version"]).freeze

    # The file that running a command would start.
    def self.command_path(name)
      places = name.include?("/") ? [name] : ENV.fetch("PATH", "").split(":").map { |folder| File.join(folder, name) }
      places.find { |path| File.executable?(path) }
    end

    module Folders
      def user_dir = File.join(File.dirname(super, 2), SCOPE)
      def default_dir = File.join(Gems.__home, "gems", RbConfig::CONFIG["ruby_version"])
      def default_bindir = File.join(Gems.__home, "bin")
      def default_specifications_dir = File.join(BUNDLED, "specifications", "default")
      def default_path = [*super, BUNDLED]
      def default_exec_format = "%s"
    end

    # Bundler asks for commands that start with `env boule`, which can run only if PATH leads here.
    Gem.pre_install do |installer|
      is_on_path = File.identical?(command_path(File.basename(Gem.ruby)) || "", Gem.ruby)
      installer.instance_variable_set(:@env_shebang, false) unless is_on_path
      true
    end

    Gem.singleton_class.prepend(Folders)
    Gem.autoload(:BUNDLED_GEMS, "bundled_gems")
  end
end
