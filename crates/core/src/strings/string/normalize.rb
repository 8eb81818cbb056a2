class String
  def unicode_normalize(form = :nfc) = __normalizer.normalize(self, form)
  def unicode_normalize!(form = :nfc) = replace(unicode_normalize(form))
  def unicode_normalized?(form = :nfc) = __normalizer.normalized?(self, form)

  def __normalizer
    require "unicode_normalize/normalize.rb" unless UnicodeNormalize.respond_to?(:normalize)
    UnicodeNormalize
  end
end

module UnicodeNormalize
end
