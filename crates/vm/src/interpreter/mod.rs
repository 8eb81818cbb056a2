//! The interpreter. A call from Ruby to Ruby pushes a frame and goes on in the same loop.

#![expect(unsafe_op_in_unsafe_fn, reason = "windows are passed on under the one condition in `frame::regs`")]

mod access;
mod execute;
mod operators;
mod run;
mod send;
mod unwind;

pub(crate) use operators::{FastForms, Operators};
pub(crate) use run::Start;
