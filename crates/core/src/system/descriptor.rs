//! Calls on descriptors by number.
//!
//! A Ruby program may name any descriptor, and several of its streams may share one, so Rust's rules of ownership
//! cannot hold for them. A stale number gives `EBADF`, or reaches another file, but never touches memory.

use crate::errno::checked;
use libc::c_int;
use std::fs::File;
use std::io;
use std::os::fd::{FromRawFd, OwnedFd, RawFd};

/// The caller has seen that the descriptor is open, and decides whether the `File` is to close it.
pub fn adopt(fd: RawFd) -> File {
    // SAFETY: that others may share the descriptor is Ruby's rule.
    unsafe { File::from_raw_fd(fd) }
}

/// Functions of integers alone, which fail with a negative number.
macro_rules! plain_calls {
    ($($(#[$doc:meta])* $name:ident($($parameter:ident: $type:ty),*) -> $result:ty
        = $function:ident $arguments:tt;)*) => {$(
        $(#[$doc])*
        pub fn $name($($parameter: $type),*) -> io::Result<$result> {
            // SAFETY: it takes no pointer, and touches no memory.
            checked(unsafe { libc::$function $arguments })
        }
    )*};
}

plain_calls! {
    status_flags(fd: RawFd) -> c_int = fcntl(fd, libc::F_GETFL);
    /// Makes `target` a copy of `source`, which other programs inherit.
    redirect(source: RawFd, target: RawFd) -> RawFd = dup2(source, target);
    /// The two must differ. The only flag is `O_CLOEXEC`.
    redirect_with(source: RawFd, target: RawFd, flags: c_int) -> RawFd = dup3(source, target, flags);
    close(fd: RawFd) -> c_int = close(fd);
    seek(fd: RawFd, offset: i64, whence: c_int) -> i64 = lseek(fd, offset, whence);
    lock(fd: RawFd, operation: c_int) -> c_int = flock(fd, operation);
    sync_all(fd: RawFd) -> c_int = fsync(fd);
    sync_data(fd: RawFd) -> c_int = fdatasync(fd);
    shut_down(fd: RawFd, how: c_int) -> c_int = shutdown(fd, how);
    enter_directory(fd: RawFd) -> c_int = fchdir(fd);
    /// Makes it the controlling terminal of the session that this process leads.
    take_terminal(fd: RawFd) -> c_int = ioctl(fd, libc::TIOCSCTTY, 0);
}

/// A copy that is numbered `lowest` or above, and that other programs do not inherit.
pub fn copy_from(fd: RawFd, lowest: RawFd) -> io::Result<OwnedFd> {
    // SAFETY: it touches no memory.
    checked(unsafe { libc::fcntl(fd, libc::F_DUPFD_CLOEXEC, lowest) }).map(|copy| adopt(copy).into())
}

pub fn is_nonblocking(fd: RawFd) -> io::Result<bool> {
    Ok(status_flags(fd)? & libc::O_NONBLOCK != 0)
}

pub fn set_nonblocking(fd: RawFd, is_on: bool) -> io::Result<()> {
    // SAFETY: it only reads the integer.
    checked(unsafe { libc::ioctl(fd, libc::FIONBIO, &c_int::from(is_on)) }).map(drop)
}

pub fn is_ready(fd: RawFd, events: i16, milliseconds: i32) -> bool {
    let mut entry = libc::pollfd { fd, events, revents: 0 };
    // SAFETY: the one entry outlives the call.
    unsafe { libc::poll(&raw mut entry, 1, milliseconds) > 0 }
}

/// Reads from a socket without blocking, whatever its mode.
pub fn receive_now(fd: RawFd, space: &mut [u8]) -> io::Result<usize> {
    // SAFETY: it writes no more than the space holds.
    checked(unsafe { libc::recv(fd, space.as_mut_ptr().cast(), space.len(), libc::MSG_DONTWAIT) })
        .map(|count| count as usize)
}

/// Writes to a socket without blocking, whatever its mode.
pub fn send_now(fd: RawFd, bytes: &[u8]) -> io::Result<usize> {
    // SAFETY: it reads only the bytes.
    checked(unsafe { libc::send(fd, bytes.as_ptr().cast(), bytes.len(), libc::MSG_DONTWAIT) })
        .map(|count| count as usize)
}
