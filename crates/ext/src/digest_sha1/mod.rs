//! `Digest::SHA1`.

library!("digest/sha1.so", needs "digest");
