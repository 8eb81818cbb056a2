class Encoding
  class UndefinedConversionError
    def source_encoding = @__source_encoding
    def source_encoding_name = @__source_encoding&.name&.dup
    def destination_encoding = @__destination_encoding
    def destination_encoding_name = @__destination_encoding&.name&.dup
    def error_char = @__error_char
  end

  class InvalidByteSequenceError
    def source_encoding = @__source_encoding
    def source_encoding_name = @__source_encoding&.name&.dup
    def destination_encoding = @__destination_encoding
    def destination_encoding_name = @__destination_encoding&.name&.dup
    def error_bytes = @__error_bytes
    def readagain_bytes = @__readagain_bytes
    def incomplete_input? = @__incomplete_input
  end
end
