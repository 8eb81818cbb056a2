//! The core classes, one file or folder each, with the Rust beside the Ruby of the same class.
//!
//! Native methods are declared with `#[method]` (see `boule_vm::native`). Every `.rb` file in this
//! folder is compiled at build time and run at start-up, in path order, after the natives are defined.

mod array;
mod callable;
mod comparable;
mod enumerator;
mod exception;
mod fiber;
mod float;
mod gc;
mod hash;
mod implicit;
mod integer;
mod kernel;
mod load;
mod math;
mod module;
mod numeric;
mod program;
mod random;
mod range;
mod set;
mod signal;
mod structure;
mod thread;

pub use program::{DESCRIPTION, Exit, Script, Settings, Verbosity, boot, finish, run_script};
