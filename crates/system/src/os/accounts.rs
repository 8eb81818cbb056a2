//! The user and group databases, whose names need not be UTF-8.
//!
//! Invariant: an entry is the C library's, and lasts until the next look-up, so each look-up claims the world.

use boule_vm::shared::claim;
use nix::unistd::{self, Gid};
use std::ffi::CStr;

pub fn user_id(name: &CStr) -> Option<u32> {
    claim();
    // SAFETY: the name is a C string, and the entry is read at once.
    unsafe { Some(libc::getpwnam(name.as_ptr()).as_ref()?.pw_uid) }
}

pub fn group_id(name: &CStr) -> Option<u32> {
    claim();
    // SAFETY: the name is a C string, and the entry is read at once.
    unsafe { Some(libc::getgrnam(name.as_ptr()).as_ref()?.gr_gid) }
}

/// An empty name stands for the process's real user.
pub fn home(user: &CStr) -> Option<Vec<u8>> {
    claim();
    // SAFETY: the name is a C string, and so is the entry's path, which is copied at once.
    unsafe {
        let entry = if user.is_empty() { libc::getpwuid(libc::getuid()) } else { libc::getpwnam(user.as_ptr()) };
        entry.as_ref().map(|entry| CStr::from_ptr(entry.pw_dir).to_bytes().to_vec())
    }
}

pub fn supplementary_groups() -> Vec<u32> {
    unistd::getgroups().unwrap_or_default().into_iter().map(Gid::as_raw).collect()
}
