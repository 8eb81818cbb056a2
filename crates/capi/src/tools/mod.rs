//! What profilers and debuggers use.

mod frames;
mod inspector;
pub mod jobs;
mod trace;
