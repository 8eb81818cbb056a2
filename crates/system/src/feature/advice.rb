class Exception
  # Stands in for what did_you_mean prepends, until naming it has loaded it.
  def self.__defer_corrections
    class_eval do
      def corrections = __correctable(:corrections)
      def original_message = __correctable(:original_message)
      def spell_checker = __correctable(:spell_checker)
    end
  end

  def __correctable(name) = DidYouMean::Correctable.instance_method(name).bind_call(self)
end
