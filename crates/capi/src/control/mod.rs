//! Calls, blocks, and the ways of leaving them.

mod arguments;
mod block;
mod call;
pub mod error;
pub mod protect;
