# A character that is cut between two writes to a UTF-16 file is joined, and one left unfinished is an error.
require "tempfile"

def written(*pieces)
  Tempfile.create do |temporary|
    file = File.open(temporary.path, "w:UTF-16LE")
    [*pieces.map { |piece| -> { file.write(piece) } }, -> { file.close }].each do |step|
      step.call
    rescue EncodingError => e
      p e
    end
    [file.closed?, File.binread(temporary.path)]
  end
end

p written("a\xC3", "\xA9b")
p written("a\xC3")
p written("a\xFFb", "c")
p written("é".encode("ISO-8859-1"), "é".encode("UTF-16BE"), "é".encode("UTF-16LE"), "\xE9".b)

# Reopening does not lose the error.
begin
  File.open(File::NULL, "w:UTF-16LE") do |file|
    file.write("a\xC3")
    file.reopen(File::NULL, "w")
  end
rescue EncodingError => e
  p e
end
