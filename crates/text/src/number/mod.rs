//! Numbers as digits, and digits as numbers.

pub mod float;
pub mod integer;
pub mod scan;
