//! Encodings, characters, conversion and regular expressions.

mod characters;
mod converter;
pub mod encoding;
mod missing;
mod onigmo;
mod regexp;
mod scan;

pub use characters::EncodingType;
