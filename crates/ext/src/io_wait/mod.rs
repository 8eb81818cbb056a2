//! `io/wait`, whose methods are all IO's own now.

library!("io/wait.so");
