# Warnings go through `Warning.warn`, with a place when asked.
def Warning.warn(message, category: nil) = p([message, category])
warn "one", ["two"]
warn "placed", uplevel: 0
warn "hidden", category: :deprecated
LIMIT = 1
LIMIT = 2
$VERBOSE = nil
warn "silenced"
