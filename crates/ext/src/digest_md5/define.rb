Digest.__define(:MD5)
