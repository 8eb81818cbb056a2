# A configuration is parsed once, is frozen, and supplies the sections that extensions refer to.
require "openssl"
require "tempfile"
require_relative "../support/attempt"

Config = OpenSSL::Config
config = Config.parse(<<~'TEXT')
  home = /srv # a comment
  [ names ]
  DNS.1 = one.test
  DNS.2 = "two".test
  [ paths ]
  keys = ${home}/keys
  line = a\tb
  [ empty ]
TEXT
p config.sections.sort, config["names"], config["missing"], config.sort, config.frozen?, config.dup["paths"], config.dup.frozen?
p config.get_value("paths", "home"), config.get_value("", "home"), config.get_value("names", "keys"), config["paths"]["keys"].encoding
ENV["CONFIG_TEST"] = "set"
p config.get_value("ENV", "CONFIG_TEST"), Config.parse(config.to_s)["names"], Config.parse_config("a = 1")
p Config.parse("a = 1"), Config.parse("a = 1").to_s, Config.new, Config.allocate.to_s, Config.new.get_value("a", "b")
Tempfile.create do |file|
  file.puts("[ file ]\nread = yes")
  file.close
  p Config.load(file.path)["file"], File.open(file.path) { Config.parse(it)["file"] }, Config.parse(".include #{file.path}")["file"]
end

["a = 1\nb", "a = $b", "[ open"].each { |text| attempt { Config.parse(text) rescue $!.message[/.*?: [a-z ]+\b/] } }
attempt { Config.new("/no/such/file") }
attempt { Config.parse(nil) }
attempt { config.get_value(nil, "home") }
attempt { Config.new.send(:initialize) }

factory = OpenSSL::X509::ExtensionFactory.new
attempt { factory.create_extension("subjectAltName", "@names") rescue $!.class }
factory.config = config
p factory.create_extension("subjectAltName", "@names").value
factory.config = 1
attempt { factory.create_extension("subjectAltName", "@names") }
