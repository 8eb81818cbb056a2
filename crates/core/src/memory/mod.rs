//! The collector as programs see it: `GC`, and `ObjectSpace` with its weak references.

pub mod gc;
pub mod object_space;
