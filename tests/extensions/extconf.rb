# Writes the Makefile for the extension whose one source file, in this folder, is named.
require "rbconfig"
# A CRuby that records the tests may have been built with a compiler that is not installed.
RbConfig::MAKEFILE_CONFIG.update("CC" => "cc", "CXX" => "c++") unless defined?(Boule)
require "mkmf"

source = ARGV.fetch(0)
$srcs = [source]
$CFLAGS << " -Wall -Werror"
$CXXFLAGS << " -Wall -Werror"
create_makefile(File.basename(source, ".*"))
