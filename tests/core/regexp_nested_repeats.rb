# A repeat of a repeat is warned of, unless options come between, as they do when a Regexp is interpolated.
$stderr = $stdout
$VERBOSE = true
["(?:a+)?", "(?-mix:a+)?", "(?:#{/a+/})?", "(?i:a)(?:b*)*"].each { |source| p Regexp.new(source) }
