//! `Ripper`, on Prism: scanner events come from its tokens, and parser events from the library's translation of its
//! tree.

library!("ripper.so", needs "prism");
