# A duplicate key is shown as it was loaded, except that a Symbol is shown as its name.
require "json"
require_relative "../support/attempt"

text = '{"k": 1, "k": 2}'
attempt { JSON.parse(text, symbolize_names: true, allow_duplicate_key: false) }
attempt { JSON.load(text, ->(item) { item == "k" ? [7] : item }, allow_duplicate_key: false) }
