//! Safe forms of the system's calls that neither `std` nor `nix` has, or not for all the arguments that Ruby allows.
//!
//! Nothing here knows the VM: each function takes plain data, and fails with an `io::Error`.

pub mod accounts;
pub mod descriptor;
pub mod directory;
pub mod process;
pub mod request;
pub mod spawn;
