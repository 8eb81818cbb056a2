//! Work on text and bytes that needs no VM: characters, conversion between encodings, regexps and number formats.
//!
//! Everything here takes and gives plain data.

pub mod characters;
pub mod charset;
pub mod conversion;
pub mod escape;
pub mod number;
pub mod printable;
pub mod regexp;
