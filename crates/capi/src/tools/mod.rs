//! What profilers and debuggers use.

pub mod allocations;
pub mod frames;
pub mod inspector;
pub mod jobs;
mod trace;
