//! The core classes that need nothing of the operating system, each with its Rust beside its Ruby.
//!
//! A module imports only from those above it in this list:
//!
//! - [`protocol`]: what the methods of every class do with their arguments and their caller
//! - [`strings`]
//! - [`numbers`]
//! - [`comparable`]
//! - [`collections`], and [`memory`]: the collector and weak references
//! - [`objects`]: Kernel, modules, callables and exceptions
//! - [`formats`]: `format`, `pack` and Marshal
//!
//! Native methods are declared with `#[method]` (see `boule_vm::native`). Every `.rb` file in this
//! folder is compiled at build time and run at start-up, in path order, after the natives are defined.

pub mod collections;
pub mod comparable;
pub mod formats;
pub mod memory;
pub mod numbers;
pub mod objects;
pub mod protocol;
pub mod strings;

/// This crate's Ruby, as `boule_compiler::precompile` gives it.
pub static RUBY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/core.units"));
