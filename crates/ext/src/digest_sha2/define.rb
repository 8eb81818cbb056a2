Digest.__define(:SHA256)
Digest.__define(:SHA384)
Digest.__define(:SHA512)
