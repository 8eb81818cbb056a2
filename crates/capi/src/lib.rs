//! CRuby's C API, for extensions that are built from source against `include` and the installed Ruby's headers.
//!
//! [`boundary`] says how a function is declared, and how errors pass through C. The rest follows the API's own subjects.
//! What is simplest in Ruby is a hidden method of `Boule::Extensions`, in a `.rb` file beside the Rust that names it.
//! None of this is set up until an extension is loaded.

mod boundary;
mod control;
pub mod headers;
mod load;
mod memory;
mod objects;
mod system;
mod table;
mod text;
mod tools;
mod values;

pub use load::enable;
pub use memory::data::outside_bytes;

/// What nearly every file here uses.
mod prelude {
    pub use crate::boundary::{Args, Bytes, Function, Out, Scope, Values, call_within, keywords_in, scope};
    pub use boule_macros::{api, forward};
    pub use boule_vm::{
        Arguments, Array, Block, Builtin, Class, Encoding, FALSE, Gc, Hash, NIL, Result, Str, Symbol, Trace, UNDEF,
        Unwind, Value, Vm, known_class, record, state, sym,
    };
    pub use std::ffi::{CStr, c_char, c_void};
}
