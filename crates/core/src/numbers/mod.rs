//! Numeric and its subclasses, Math and Random. Rational and Complex are all Ruby.

pub mod float;
pub mod integer;
pub mod math;
pub mod numeric;
pub mod random;
