//! What profilers and debuggers use.

pub mod allocations;
mod frames;
pub mod inspector;
pub mod jobs;
mod trace;
