//! Streams, threads, fibers and the process.

mod buffer;
mod descriptor;
mod io;
pub mod open_file;
pub mod process;
mod ractor;
mod scheduler;
mod thread;
