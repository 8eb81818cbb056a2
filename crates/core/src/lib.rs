//! The core classes, one file or folder each, with the Rust beside the Ruby of the same class.
//!
//! Native methods are declared with `#[method]` (see `boule_vm::native`). Every `.rb` file in this
//! folder is compiled at build time and run at start-up, in path order, after the natives are defined.

pub mod array;
pub mod bytecode;
pub mod callable;
pub mod clock;
pub mod comparable;
pub mod dir;
pub mod encoding;
pub mod enumerator;
pub mod env;
pub mod errno;
pub mod exception;
pub mod fiber;
pub mod file;
pub mod float;
pub mod format;
pub mod gc;
pub mod hash;
pub mod implicit;
pub mod integer;
pub mod io;
pub mod kernel;
pub mod load;
pub mod marshal;
pub mod math;
pub mod module;
pub mod numeric;
pub mod object_space;
pub mod pack;
pub mod process;
pub mod program;
pub mod ractor;
pub mod random;
pub mod range;
pub mod regexp;
pub mod set;
pub mod signal;
pub mod string;
pub mod structure;
pub mod subprocess;
pub mod symbol;
pub mod system;
pub mod thread;
pub mod time;
pub mod trace_point;

pub use gc::pool_report;
pub use program::{DESCRIPTION, Exit, Script, Settings, Verbosity, boot, compile_script, finish, run_script};
