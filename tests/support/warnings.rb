# Prints the warnings that the block gives under `-w`, without their places.
def warnings
  old = [$stderr, $VERBOSE, Warning[:deprecated]]
  text = +""
  $stderr = Object.new.tap { |stream| stream.define_singleton_method(:write) { |*parts| text << parts.join } }
  $VERBOSE = Warning[:deprecated] = true
  yield
  p text.lines(chomp: true).map { it.sub(/\A.*?: (warning|note): /, "") }
ensure
  $stderr, $VERBOSE, Warning[:deprecated] = old
end
