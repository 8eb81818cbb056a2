//! The core classes, one file or folder each, with the Rust beside the Ruby of the same class.
//!
//! Native methods are declared with `#[method]` (see `boule_vm::native`). Every `.rb` file in this
//! folder is compiled at build time and run at start-up, in path order, after the natives are defined.

mod callable;
mod exception;
mod fiber;
mod gc;
mod kernel;
mod load;
mod module;
mod program;
mod signal;
mod thread;

pub use program::{DESCRIPTION, Exit, Script, Settings, Verbosity, boot, finish, run_script};
