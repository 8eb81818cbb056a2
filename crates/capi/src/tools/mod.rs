//! What profilers and debuggers use.

mod frames;
pub mod inspector;
pub mod jobs;
mod trace;
