# A constant that its autoload makes private is refused to the reference that loaded it.
module Vault
  autoload :Secret, File.expand_path("fixtures/private_secret.rb", __dir__)
end

begin
  p Vault::Secret
rescue NameError => e
  puts e.message
end
p Vault.module_eval("Secret", __FILE__, __LINE__)
