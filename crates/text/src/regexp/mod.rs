//! The regexp engine: a backtracking matcher for Ruby's dialect, in any encoding.
//!
//! A pattern is parsed to a tree, and compiled twice. The *quick* program has every shortcut, and runs with fuel in
//! proportion to the subject. If that runs out, the *thorough* one starts again. It remembers each choice that has
//! failed at each position, so it takes linear time, as long as nothing else decides whether a choice fails.

mod analysis;
mod characters;
mod class;
mod compile;
mod escape;
mod folding;
mod group;
mod matcher;
mod parse;
mod program;
mod search;
mod sets;
mod tree;
mod warnings;

pub use characters::property;
pub use compile::compile;
pub use matcher::{Scratch, Stopped, UNSET};
pub use parse::{check_escapes, parse};
pub use program::{Effort, Program};
pub use search::{Starts, Verdict};
pub use tree::{GroupName, Syntax};
pub use warnings::Warnings;

pub const IGNORECASE: i64 = 1;
pub const EXTENDED: i64 = 2;
pub const MULTILINE: i64 = 4;
