//! Array, Hash, Set, Range, Struct and Data, and enumerating them. Enumerable is all Ruby.

pub mod array;
pub mod enumerator;
pub mod hash;
pub mod range;
pub mod set;
pub mod structure;
