//! What applies to any object, class or name.

pub mod basic;
pub mod classes;
mod constants;
mod conversion;
mod fields;
pub mod flags;
mod globals;
pub mod methods;
pub mod modules;
mod object;
pub mod symbol;
