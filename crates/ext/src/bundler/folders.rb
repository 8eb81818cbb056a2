# Under Bundler's `path`, Boule's gems are in a folder beside CRuby's.
module Boule
  module Gems
    module BundlerFolders
      def ruby_scope = SCOPE
    end

    ::Bundler.singleton_class.prepend(BundlerFolders) if defined?(::Bundler)
  end
end
