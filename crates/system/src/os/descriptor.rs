//! Calls on descriptors by number.
//!
//! A Ruby program may name any descriptor, and several of its streams may share one, so Rust's rules of ownership
//! cannot hold for them. A stale number gives `EBADF`, or reaches another file, but never touches memory.

use super::checked;
use libc::{c_int, c_void};
use std::fs::File;
use std::io::{self, IoSlice};
use std::mem::ManuallyDrop;
use std::os::fd::{FromRawFd, IntoRawFd, OwnedFd, RawFd};

/// The caller has seen that the descriptor is open, and decides whether the `File` is to close it.
pub fn adopt(fd: RawFd) -> File {
    // SAFETY: that others may share the descriptor is Ruby's rule.
    unsafe { File::from_raw_fd(fd) }
}

/// For calling `File`'s methods on a descriptor that stays its owner's.
pub fn borrow(fd: RawFd) -> ManuallyDrop<File> {
    ManuallyDrop::new(adopt(fd))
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

/// Adds up to `most` bytes to those that there are, within the capacity that they have to spare.
fn read_into(bytes: &mut Vec<u8>, most: usize, call: impl FnOnce(*mut c_void, usize) -> isize) -> io::Result<usize> {
    let space = &mut bytes.spare_capacity_mut()[..most];
    let count = checked(call(space.as_mut_ptr().cast(), most))? as usize;
    // SAFETY: both callers' calls fill as many bytes of the space as they return.
    unsafe { bytes.set_len(bytes.len() + count) };
    Ok(count)
}

pub fn read(fd: RawFd, bytes: &mut Vec<u8>, most: usize) -> io::Result<usize> {
    // SAFETY: it writes no more than the space holds.
    read_into(bytes, most, |space, len| unsafe { libc::read(fd, space, len) })
}

/// Reads from a socket without blocking, whatever its mode.
pub fn receive_now(fd: RawFd, bytes: &mut Vec<u8>, most: usize) -> io::Result<usize> {
    // SAFETY: it writes no more than the space holds.
    read_into(bytes, most, |space, len| unsafe { libc::recv(fd, space, len, libc::MSG_DONTWAIT) })
}

/// Writes the parts to a socket as one message, without blocking, whatever its mode.
pub fn send_now(fd: RawFd, parts: &[IoSlice<'_>]) -> io::Result<usize> {
    // SAFETY: zeros are a valid `msghdr`, an `IoSlice` is an `iovec`, and the call only reads them.
    let count = unsafe {
        let mut header: libc::msghdr = std::mem::zeroed();
        (header.msg_iov, header.msg_iovlen) = (parts.as_ptr().cast_mut().cast(), parts.len());
        libc::sendmsg(fd, &raw const header, libc::MSG_DONTWAIT)
    };
    checked(count).map(|count| count as usize)
}

/// Puts the end of a pipe, whose other end is closed, in the place of each standard stream that is not open. No file
/// then takes its number, reading it finds the end, and writing it fails.
pub extern "C" fn fill_closed_standard_streams() {
    for fd in (0..3).filter(|&fd| status_flags(fd).is_err()) {
        let Ok((reader, writer)) = nix::unistd::pipe() else { return };
        let ends = [reader, writer].map(IntoRawFd::into_raw_fd);
        // One of them has this number already, so neither call can fail.
        _ = redirect(ends[usize::from(fd > 0)], fd);
        ends.into_iter().filter(|&end| end != fd).for_each(|end| _ = close(end));
    }
}
