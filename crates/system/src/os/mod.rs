//! Safe forms of the system's calls that neither `std` nor `nix` has, or not for all the arguments that Ruby allows.
//!
//! Nothing here knows the VM: each function takes plain data, and fails with an `io::Error`.

use std::io;

pub mod accounts;
pub mod descriptor;
pub mod directory;
pub mod process;
pub mod request;
pub mod spawn;

/// The result of a C function that fails with a negative number.
pub fn checked<T: Default + PartialOrd>(result: T) -> io::Result<T> {
    if result < T::default() { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// Every bit goes to the system, which knows what to make of it.
pub(crate) fn mode_bits(bits: u32) -> nix::sys::stat::Mode {
    nix::sys::stat::Mode::from_bits_retain(bits)
}
