# A StringScanner without a String says so, until it is given one.
require "strscan"

scanner = StringScanner.allocate
p scanner
scanner.string = "text"
p scanner
