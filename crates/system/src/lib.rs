//! The core classes that deal with the operating system, and a program's start and end.
//!
//! A module imports only from its own line of this list and those above it. Only threads, fibers and signals import
//! each other.
//!
//! - [`os`], [`errno`]: system calls and their errors
//! - [`time`], [`env`](mod@env)
//! - [`thread`], [`fiber`], [`signal`]
//! - [`child`], [`path`], [`feature`]: what uses threads, but no stream
//! - [`ruby_vm`], [`trace_point`], [`report`], [`finalizers`]
//! - [`io`]
//! - [`ractor`]
//! - [`file`](mod@file), [`dir`], [`process`], [`subprocess`], [`load`]
//! - [`program`]
//!
//! Classes are declared as in `boule_core`, whose Ruby runs before this crate's.

pub mod child;
pub mod dir;
pub mod env;
pub mod errno;
pub mod feature;
pub mod fiber;
pub mod file;
pub mod finalizers;
pub mod identity;
pub mod io;
pub mod load;
pub mod os;
pub mod path;
pub mod process;
pub mod program;
pub mod ractor;
pub mod report;
pub mod ruby_vm;
pub mod signal;
pub mod subprocess;
pub mod thread;
pub mod time;
pub mod trace_point;
