# What an `inspect` gives in another encoding is escaped by whatever prints or joins it.
Shown = Struct.new(:inspect) # rubocop:disable Lint/StructNewOverride
["<\"é\" \\ #\n>", "<é>".encode("ISO-8859-1"), "<\"é\" \\ #\n>".b, "<あ😀>".encode("UTF-16BE"),
 "<あ>".encode("EUC-JP"), "<plain>".b].each do |text|
  shown = Shown.new(text)
  p shown, ["é", shown], { shown => "é", key: shown }, format("%p", shown)
  puts Object.new.tap { it.instance_variable_set(:@shown, shown) }.inspect.sub(/0x\h+/, "")
end
p({ é: 1, "é".encode("ISO-8859-1").to_sym => 2, é?: 3, "é=": 4, "\u0080": 5 })
