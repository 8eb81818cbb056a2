//! The boundary between C and Rust.
//!
//! ```ignore
//! #[api(rb_other_name)]
//! fn rb_ary_push(vm: &Vm, array: Array, value: Value) -> Result<Array> { ... }
//!
//! forward! {
//!     rb_ary_rotate(array, count: i64) = "Array#rotate!";   // the core method, whatever has replaced it
//!     rb_dir_getwd() = "Dir.pwd";
//!     rb_io_write(io, text) = "#write";                     // an ordinary call
//!     rb_make_backtrace();                                  // `Boule::Extensions.__rb_make_backtrace`
//! }
//! ```
//!
//! `#[api]` exports a function under its name. Parameters come in by [`FromC`] or [`FromPair`], and the result goes out by
//! [`IntoC`]. One that takes `&mut Vm` may collect before it starts, as any that allocates may in CRuby. One that takes no
//! `Vm` has C's own types, and needs no lock. In `forward!` a type that is left out is `Value`.
//!
//! Invariant: every call into an extension that may raise is made by [`call_in`], or by compiled code that leaves the same
//! landing. An API function that fails returns its `Err` first, and only then jumps there. So the frames
//! that are skipped are C's, or have nothing to drop.

mod call;
mod callback;
mod forward;
mod jump;
mod overflow;
mod types;

pub use call::{
    Function, Scope, call_in, call_unlocked, call_within, enter, finish, has_c_run, is_unlocked, safepoint, scope,
    set_scope,
};
pub use callback::{Callback, Style};
pub use forward::{Answer, Argument, TargetCache, glue};
pub use overflow::catch_overflows;
pub use types::{Args, Bytes, FromC, FromPair, IntoC, Out, Values, keywords_in, lasting_text};
