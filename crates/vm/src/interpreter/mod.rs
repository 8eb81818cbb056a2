//! The interpreter. A call from Ruby to Ruby pushes a frame and goes on in the same loop.

mod access;
mod execute;
mod operators;
mod run;
mod send;
mod switch;
mod unwind;

pub use access::{ConstantSite, FieldAccess, FieldSite, FoundConstant};
pub(crate) use execute::decimal;
pub(crate) use operators::{FastForms, Operators};
pub(crate) use run::Start;
pub use switch::Switch;
