# A Symbol of a broken US-ASCII String gives Strings that are broken too.
name = "b\xC3\xA9".dup.force_encoding("US-ASCII").to_sym
p name, name.to_s.valid_encoding?, name.to_s.ascii_only?, "<#{name}>".ascii_only?
p(("é" + name.to_s rescue $!.class))
