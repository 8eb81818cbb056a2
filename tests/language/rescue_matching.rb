# `rescue` tries its lists in order with `===`.
require_relative "../support/attempt"

module Tagged
  def self.===(error) = error.message == "tagged"
end
LOOKUP = [KeyError, IndexError].freeze
def classify
  yield
rescue Tagged then :tagged
rescue *LOOKUP, TypeError => @error then @error.class
rescue then :standard
end
p classify { raise TypeError, "tagged" }, classify { {}.fetch(1) }, classify { raise 1 }, classify { raise "x" }
attempt { classify { raise NotImplementedError, "not standard" } }
attempt { begin; raise "x"; rescue [1].first; :matched; end }
