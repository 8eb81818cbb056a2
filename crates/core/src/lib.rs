//! The core classes, one file or folder each, with the Rust beside the Ruby of the same class.
//!
//! Native methods are declared with `#[method]` (see `boule_vm::native`). Every `.rb` file in this
//! folder is compiled at build time and run at start-up, in path order, after the natives are defined.

mod array;
mod bytecode;
mod callable;
mod clock;
mod comparable;
mod dir;
mod encoding;
mod enumerator;
mod env;
mod errno;
mod exception;
mod fiber;
mod file;
mod float;
mod format;
mod gc;
mod hash;
mod implicit;
mod integer;
mod io;
mod kernel;
mod load;
mod marshal;
mod math;
mod module;
mod numeric;
mod object_space;
mod objspace;
mod pack;
mod process;
mod program;
mod random;
mod range;
mod regexp;
mod set;
mod signal;
mod string;
mod structure;
mod subprocess;
mod symbol;
mod thread;
mod time;

pub use gc::pool_report;
pub use program::{DESCRIPTION, Exit, Script, Settings, Verbosity, boot, finish, run_script};
