module Kernel
  # Stands in for RubyGems' `gem`, which replaces it without a warning because it has an alias.
  def self.__defer_gem
    def gem(...)
      require "rubygems"
      gem(...)
    end
    alias_method :gem, :gem
    private :gem
  end
end
