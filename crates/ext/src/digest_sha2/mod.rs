//! `Digest::SHA256`, `Digest::SHA384`, `Digest::SHA512`.

library!("digest/sha2.so", needs "digest");
