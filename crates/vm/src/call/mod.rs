//! Calls. The caller puts the receiver and arguments in a window, which becomes the callee's registers.

#![expect(unsafe_op_in_unsafe_fn, reason = "windows are passed on under the one condition in `frame::regs`")]

mod api;
mod bind;
mod block;
mod dispatch;
mod hashing;
mod long;
mod lookups;
mod missing;
mod redirect;
mod refined;
mod spread;

pub use api::EvalMode;
pub(crate) use bind::bind_forwarding;
pub(crate) use block::BlockUse;
pub(crate) use dispatch::Step;
pub use hashing::HashStep;
pub use lookups::{KindCache, MethodCache, MethodLine};
pub use redirect::{BoundMethod, new_method};
