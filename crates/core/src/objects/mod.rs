//! The object model as programs see it: Kernel, modules, callables, bindings and exceptions.

pub mod binding;
pub mod callable;
pub mod exception;
pub mod kernel;
pub mod module;
