# A multipart message is encoded and parsed back.
require "mail"

message = Mail.new(from: "Zoë <zoe@example.org>", to: "a@example.org, \"B, b\" <b@example.org>", subject: "Crème brûlée")
message.text_part = "Voilà " * 20
message.add_file(filename: "menu.pdf", content: (0..255).to_a.pack("C*"))

parsed = Mail.read_from_string(message.encoded)
p parsed.subject, parsed[:from].display_names, parsed.to, parsed.text_part.decoded
p(parsed.attachments.map { [_1.filename, _1.mime_type, _1.decoded.sum] })
puts message[:subject].encoded.chomp
