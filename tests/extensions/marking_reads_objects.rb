# Marking functions run one at a time and can read objects, on whichever thread they are called.
require_relative "../support/churn"
require_relative "../support/extension"
require_extension "marking.c"

links = Array.new(10_000) { |index| link_to(link_to("end #{index}")).tap { it.instance_variable_set(:@name, "link #{index}") } }
5.times { churn }
p links.each_with_index.all? { |link, index| follow(follow(link)) == "end #{index}" && link.instance_variable_get(:@name) == "link #{index}" }
p overlaps
