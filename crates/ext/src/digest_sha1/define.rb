Digest.__define(:SHA1)
