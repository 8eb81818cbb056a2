# A build loads libraries, and changes the environment and RubyGems' paths, so it is kept out of the process that wants it.
module Boule
  module Gems
    module Subprocess
      WITHOUT_BUNDLER = { "RUBYOPT" => nil, "RUBYLIB" => nil, "BUNDLER_SETUP" => nil, "RUBYGEMS_GEMDEPS" => nil }.freeze

      # Calls a method of one of the modules here in a new Boule. Gives what that printed if it fails, and otherwise nil.
      def self.failure_of(owner, method, *arguments, environment: {})
        environment = { **WITHOUT_BUNDLER, "BOULE_STDLIB" => RbConfig::CONFIG["rubylibprefix"], **environment }
        command = [RbConfig.ruby, "-rrubygems", "-e", "module Boule; Gems::Subprocess.serve; end"]
        # The arguments may hold passwords, which a command line would show.
        output = IO.popen(environment, command, "r+", err: %i[child out]) do |child|
          child.write(Marshal.dump([owner, method, arguments]))
          child.close_write
          child.read
        end
        return if Process.last_status.success?

        output.empty? ? Process.last_status.to_s : output.scrub.strip
      end

      def self.serve
        require "fileutils"
        require "rubygems/user_interaction"
        owner, method, arguments = Marshal.load($stdin.binmode.read)
        Gem::DefaultUserInteraction.ui = Gem::SilentUI.new
        Gems.const_get(owner).public_send(method, *arguments)
      rescue Gem::Exception, SystemCallError => error
        abort error.message
      end
    end
  end
end
