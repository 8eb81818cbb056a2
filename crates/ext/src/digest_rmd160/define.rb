Digest.__define(:RMD160)
