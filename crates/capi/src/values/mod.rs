//! The core classes that hold data.

mod array;
mod hash;
mod integer_words;
mod memory_view;
pub mod number;
mod range;
pub mod string;
mod structure;
mod time;
