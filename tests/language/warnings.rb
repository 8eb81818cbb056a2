# Warnings come by category: for chilled Strings once each, and for unused blocks and unset globals when verbose.
def Warning.warn(message, category: nil) = puts("#{category.inspect}: #{message.gsub(__FILE__, "here")}")

def append(text) = text << "!"
def ignores_block = nil
500.times { append("quiet") }

Warning[:deprecated] = true
3.times { append(append("literal")) }
append(:name.to_s)
append("literal".dup)
append("literal".clone)
append(+"literal")
append("inter#{"polated".size}")
eval("# frozen_string_literal: false\nappend('mutable')")
"literal".instance_variable_set(:@a, 1)
p "literal".frozen?

Warning[:deprecated] = false
$VERBOSE = true
ignores_block { 1 }
p $unset
$lazily ||= 1
