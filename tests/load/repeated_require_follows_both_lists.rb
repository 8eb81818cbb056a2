# However often a feature has been found loaded, changing $LOAD_PATH or $LOADED_FEATURES changes the answer.
require "tmpdir"
Dir.mktmpdir do |root|
  first, second = %w[first second].map do |name|
    folder = File.join(File.realpath(root), name)
    Dir.mkdir(folder)
    File.write(File.join(folder, "repeated.rb"), "puts #{name.inspect}")
    folder
  end
  $LOAD_PATH.unshift(first)
  p Array.new(3) { require "repeated" }
  $LOADED_FEATURES.reject! { _1.end_with?("/repeated.rb") }
  p Array.new(3) { require "repeated" }
  $LOAD_PATH[0] = second
  p Array.new(3) { require "repeated" }
  $LOAD_PATH.shift
  begin
    require "repeated"
  rescue LoadError => error
    p error.message
  end
end
