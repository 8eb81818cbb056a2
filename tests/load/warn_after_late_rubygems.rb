# `warn` works when RubyGems is loaded after a library that inspects it. (modes: interpreted)
$stderr = $stdout
require "prism"
require "rubygems"
warn "still here", uplevel: 0
