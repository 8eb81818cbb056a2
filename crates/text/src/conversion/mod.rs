//! Conversion between encodings, as a pipeline of steps by way of UTF-8.

pub mod direct;
mod japanese;
pub mod pipeline;
mod refusal;
pub mod route;
pub mod step;
