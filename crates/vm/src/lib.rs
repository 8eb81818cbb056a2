//! The virtual machine: values, object layouts, classes, frames, calls and the interpreter.
//!
//! Whatever takes `&mut Vm` is a safepoint: it can collect, run Ruby code and let other threads run.
//! Whatever takes `&Vm` can allocate, mutate and raise, but does none of those three.
//!
//! `docs/architecture.md` draws the layers of these modules.

extern crate self as boule_vm;

pub mod backtrace;
pub mod call;
pub mod class;
pub mod code;
pub mod collector;
pub mod compiled;
pub mod context;
mod error;
pub mod frame;
pub mod global;
mod guarded;
pub mod interpreter;
mod interrupt;
pub mod isolation;
pub mod native;
pub mod object;
pub mod operation;
mod owners;
pub mod profiler;
pub mod shared;
pub mod thread;
pub mod trace;
pub mod value;
pub mod warning;

pub use boule_encoding::{Encoding, Scan, Scheme, Validity};
pub use boule_heap::{Collection, Evacuation, OutsideBytes, PAGE_BYTES};
pub use boule_macros::Trace;
pub use boule_macros::method;
pub use class::Class;
pub use collector::{AllocationSite, CollectionRecord, CompactionReport, Footprint, PoolStatistics};
pub use error::Cause;
pub use frame::{Block, Proc};
pub use interrupt::{Doorbell, Interrupt, Interrupts};
#[doc(hidden)]
pub use linkme;
pub use native::{Arguments, FromValue, IntoValue, Keywords, Nilable, Rest};
pub use object::{Array, Gc, Hash, Purge, Record, Rooted, Str, Survivor, Trace, Visitor};
pub use owners::{ExtensionHooks, HeapOptions, Hooks, Vm};
pub use value::{Builtin, FALSE, NIL, Outcome, Result, Symbol, TRUE, UNDEF, Unwind, Value};
