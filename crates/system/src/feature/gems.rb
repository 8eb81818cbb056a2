module Kernel
  # Stands in for RubyGems' `gem`, which replaces it without a warning because it has an alias.
  def self.__defer_gem
    module_eval do
      def gem(...)
        require "rubygems"
        gem(...)
      end
      private alias_method(:gem, :gem) # rubocop:disable Lint/DuplicateMethods
    end
  end
end
