# A compaction's report has CRuby's keys. (collectors: boule)
p GC.respond_to?(:compact), GC.compact.keys, GC.latest_compact_info.keys
