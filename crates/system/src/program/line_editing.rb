module Kernel
  # The functions that `-n` and `-p` add, which edit `$_`.
  def self.__define_line_editing
    module_eval do
      def sub(...) = $_ = Kernel.__current_line.sub(...)
      def gsub(...) = $_ = Kernel.__current_line.gsub(...)
      def chop = $_ = Kernel.__current_line.chop
      def chomp(...) = $_ = Kernel.__current_line.chomp(...)
      module_function :sub, :gsub, :chop, :chomp
    end
  end

  def self.__current_line
    return $_ if String === $_

    raise TypeError, "$_ value need to be String (#{$_.nil? ? "nil" : $_.class} given)"
  end
end
