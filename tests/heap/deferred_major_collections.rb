# With `rgengc_allow_full_mark` off, a major collection is reported as needed, and runs only when it is asked for. (collectors: boule, StickyImmix)
def promote_until
  kept = []
  20_000.times do
    kept << Array.new(100) { "x" * 100 }
    return true if yield
  end
  false
end

p GC.config.slice(:rgengc_allow_full_mark, :unknown), GC.config(rgengc_allow_full_mark: nil).slice(:rgengc_allow_full_mark, :unknown)
GC.start
majors = GC.stat(:major_gc_count)
p(promote_until { GC.latest_gc_info(:need_major_by) })
collections = GC.count
p(promote_until { GC.count > collections + 1 })
p GC.stat(:major_gc_count) - majors
GC.start
p GC.stat(:major_gc_count) - majors

p GC.config(rgengc_allow_full_mark: 1, unknown: 2).slice(:rgengc_allow_full_mark, :unknown)
p(promote_until { GC.stat(:major_gc_count) > majors + 1 })
begin
  GC.config("rgengc_allow_full_mark" => false)
rescue TypeError => e
  p e
end
