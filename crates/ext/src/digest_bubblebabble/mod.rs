//! The Bubble Babble encoding of digests.

library!("digest/bubblebabble.so", needs "digest");
