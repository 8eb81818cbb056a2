//! An open directory stream, with the positions that `nix`'s lacks.

use super::checked;
use nix::errno::Errno;
use std::ffi::CStr;
use std::io;
use std::mem::ManuallyDrop;
use std::os::fd::RawFd;
use std::ptr::NonNull;

/// Invariant: the stream is open, and this is its only owner.
pub struct Handle(NonNull<libc::DIR>);

impl Handle {
    fn own(stream: *mut libc::DIR) -> io::Result<Self> {
        NonNull::new(stream).map(Self).ok_or_else(io::Error::last_os_error)
    }

    pub fn open(path: &CStr) -> io::Result<Self> {
        // SAFETY: the path is a C string.
        Self::own(unsafe { libc::opendir(path.as_ptr()) })
    }

    pub fn adopt(fd: RawFd) -> io::Result<Self> {
        // SAFETY: it takes any number. That others may share the descriptor is Ruby's rule.
        Self::own(unsafe { libc::fdopendir(fd) })
    }

    pub fn descriptor(&self) -> RawFd {
        // SAFETY: the stream is open.
        unsafe { libc::dirfd(self.0.as_ptr()) }
    }

    pub fn next_name(&mut self) -> io::Result<Option<&[u8]>> {
        // Nothing else tells a failure from the end.
        Errno::clear();
        // SAFETY: the stream is open. The name is a C string until the stream is next used, which the borrow prevents.
        let name =
            unsafe { libc::readdir(self.0.as_ptr()).as_ref().map(|entry| CStr::from_ptr(entry.d_name.as_ptr())) };
        if name.is_none() && Errno::last_raw() != 0 {
            Err(io::Error::last_os_error())
        } else {
            Ok(name.map(CStr::to_bytes))
        }
    }

    pub fn position(&self) -> i64 {
        // SAFETY: the stream is open.
        unsafe { libc::telldir(self.0.as_ptr()) }
    }

    pub fn seek(&mut self, position: i64) {
        // SAFETY: the stream is open, and the system checks the position.
        unsafe { libc::seekdir(self.0.as_ptr(), position) }
    }

    pub fn rewind(&mut self) {
        // SAFETY: the stream is open.
        unsafe { libc::rewinddir(self.0.as_ptr()) }
    }

    /// As dropping it does, but tells of a failure.
    pub fn close(self) -> io::Result<()> {
        // SAFETY: the stream is open, and is not dropped afterwards.
        checked(unsafe { libc::closedir(ManuallyDrop::new(self).0.as_ptr()) }).map(drop)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the stream is open, and this is its last use.
        unsafe { libc::closedir(self.0.as_ptr()) };
    }
}
