# MMTk moves nothing. A test that compacts to shake the heap gets a major collection in its place.
class << GC
  remove_method :compact, :verify_compaction_references

  def compact = start || {}
  def verify_compaction_references(**) = compact
end
