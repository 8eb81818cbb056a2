# A version manager makes shims only for what is beside `ruby`. So under one, each gem's command gets a starter there.
module Boule
  module Gems
    module Starters
      MARK = "#!/bin/sh\n# Starts the command of one of Boule's gems.\n".freeze
      FOLDER = RbConfig::CONFIG["bindir"]

      class << self
        def update
          return unless managed? && File.writable?(FOLDER)

          commands = Dir.glob("*", base: Gem.default_bindir)
          present = Dir.children(FOLDER)
          (present - commands).map { File.join(FOLDER, it) }.each { FileUtils.rm_f(it) if starter?(it) }
          (commands - present).each { File.write(File.join(FOLDER, it), text, perm: 0o755) }
        end

        private

        # rbenv has `versions/NAME/bin` beside `shims`; asdf and mise have `installs/ruby/NAME/bin`.
        def managed?
          root = FOLDER[%r{\A(.*)/(?:versions|installs/ruby)/[^/]+/bin\z}, 1]
          root && File.directory?(File.join(root, "shims"))
        end

        def starter?(path) = File.file?(path) && File.binread(path, MARK.bytesize) == MARK

        def text
          %(#{MARK}exec "${0%/*}/ruby" "${XDG_DATA_HOME:-$HOME/.local/share}/boule/bin/${0##*/}" "$@"\n)
        end
      end

      Gem.post_install { update }
      Gem.post_uninstall { update }
    end
  end
end
