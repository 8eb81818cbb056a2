# A dash after a nested class is a member, without a warning.
def Warning.warn(text) = puts(text[/warning: .*/])

["[[a-c]-_.]", "[[[:alpha:]]-_]", "[a-c-e]", "[a&&-z]", "[[a]-]"].each { p Regexp.new(it).match?("-") }
