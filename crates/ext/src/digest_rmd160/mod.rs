//! `Digest::RMD160`.

library!("digest/rmd160.so", needs "digest");
