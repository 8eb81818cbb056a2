module Boule
  private_constant :Headers

  module Headers
    # The folder appears whole or not at all, since several gems may be building at once.
    def self.write(folder)
      return if File.directory?(folder)

      draft = "#{folder}.#{Process.pid}"
      __files.each do |path, text|
        FileUtils.mkdir_p(File.dirname(File.join(draft, path)))
        File.write(File.join(draft, path), text.sub("@arch@", RUBY_PLATFORM))
      end
      File.rename(draft, folder)
    rescue Errno::ENOTEMPTY
      FileUtils.rm_rf(draft)
    end

    begin
      write(RbConfig::CONFIG["rubyarchhdrdir"])
    rescue SystemCallError
      # Boule's own folder cannot be written, as in many containers. The one that is being built in can.
      $arch_hdrdir = File.expand_path(".boule-#{File.basename($arch_hdrdir)}")
      write($arch_hdrdir)
      RbConfig.fire_update!("rubyarchhdrdir", $arch_hdrdir)
    end
  end
end
