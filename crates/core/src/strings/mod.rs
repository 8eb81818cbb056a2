//! String and Symbol, their encodings, and Regexp. The work on their bytes is mostly in `boule_text`.

pub mod encoding;
pub mod regexp;
pub mod string;
pub mod symbol;
