//! The three owners of state: a [`Runtime`] for the process, a [`Realm`] for the threads under one lock, and a [`Vm`]
//! for one thread. They only hold the tables; each table's operations are beside its type.
//!
//! Invariant: a thread uses its `Vm`, and through it the other two, only while it holds its realm's lock. It is the only
//! thread that ever refers to that `Vm`, so a `&mut Vm` is unique. The other two are only ever shared, and change in cells:
//! a realm's under its lock or while the world is stopped, and the runtime's as `crate::shared` says.

mod hooks;
mod realm;
mod runtime;
mod vm;

pub use hooks::{ExtensionHooks, Hooks};
pub(crate) use realm::Realm;
pub use runtime::HeapOptions;
pub(crate) use runtime::Runtime;
pub use vm::Vm;
