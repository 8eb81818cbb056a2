//! Calls about processes. Ruby passes resources, flags and statuses as bare numbers, which `nix`'s enums cannot hold.

use super::checked;
use nix::unistd::{Gid, Uid};
use std::io;

/// Ends the process without running or flushing anything.
pub fn exit_at_once(status: i32) -> ! {
    // SAFETY: nothing runs afterwards.
    unsafe { libc::_exit(status) }
}

/// The child's id, or zero if `WNOHANG` finds none, and its status.
pub fn wait(child: i32, flags: i32) -> io::Result<(i32, i32)> {
    let mut status = 0;
    // SAFETY: it only writes the integer.
    checked(unsafe { libc::waitpid(child, &raw mut status, flags) }).map(|child| (child, status))
}

pub fn set_real_and_effective_user(real: Uid, effective: Uid) -> io::Result<()> {
    // SAFETY: it touches no memory.
    checked(unsafe { libc::setreuid(real.as_raw(), effective.as_raw()) }).map(drop)
}

pub fn set_real_and_effective_group(real: Gid, effective: Gid) -> io::Result<()> {
    // SAFETY: it touches no memory.
    checked(unsafe { libc::setregid(real.as_raw(), effective.as_raw()) }).map(drop)
}

pub fn limits(resource: i32) -> io::Result<libc::rlimit> {
    let mut limits = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: it only writes the `rlimit`.
    checked(unsafe { libc::getrlimit(resource as _, &raw mut limits) }).map(|_| limits)
}

pub fn set_limits(resource: i32, limits: &libc::rlimit) -> io::Result<()> {
    // SAFETY: it only reads the `rlimit`.
    checked(unsafe { libc::setrlimit(resource as _, limits) }).map(drop)
}

pub fn priority(kind: i64, id: i64) -> io::Result<i64> {
    // The system call itself gives 20 minus the priority, so that no answer looks like a failure.
    // SAFETY: it touches no memory.
    checked(unsafe { libc::syscall(libc::SYS_getpriority, kind, id) }).map(|answer| 20 - answer)
}

pub fn set_priority(kind: i64, id: i64, priority: i64) -> io::Result<i32> {
    // SAFETY: it touches no memory.
    checked(unsafe { libc::setpriority(kind as _, id as _, priority as _) })
}

/// Of this process, or of the children that it has waited for.
pub fn usage(of_children: bool) -> libc::rusage {
    // SAFETY: zeros are a valid `rusage`, which is all that `getrusage` writes.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(if of_children { libc::RUSAGE_CHILDREN } else { libc::RUSAGE_SELF }, &raw mut usage);
        usage
    }
}
