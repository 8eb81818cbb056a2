//! Streams, threads, fibers and the process.

mod descriptor;
mod io;
pub mod process;
mod ractor;
mod thread;
