//! `Digest::MD5`.

library!("digest/md5.so", needs "digest");
