//! What the methods of every class do with their arguments and their caller. Nothing here belongs to one class.

pub mod arguments;
pub mod caller;
mod implicit;
pub mod names;
pub mod order;
pub mod range;
pub mod recursion;
pub mod threading;
