# Redirections that cannot all hold are refused before anything runs.
require_relative "../support/attempt"

attempt { system("true", [1, :out] => 2) }
attempt { system("true", out: [:child, 9]) }
attempt { IO.popen(["true", { out: :err }]) }
IO.popen("cat", "r+") { |both| attempt { system("true", in: both) } }
