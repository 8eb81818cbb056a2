//! The bytes that a buffer owns, outside the collector's heap.

use std::io;
use std::os::fd::RawFd;

pub fn page_size() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

pub struct Memory {
    start: *mut u8,
    len: usize,
    source: Source,
}

#[derive(Clone, Copy)]
pub enum Source {
    Malloc,
    Mapping,
    /// An extension's, which it frees itself.
    Lent,
}

impl Memory {
    pub fn on_heap(len: usize) -> Option<Self> {
        // SAFETY: `calloc` has no preconditions.
        let start = unsafe { libc::calloc(len, 1) }.cast::<u8>();
        (!start.is_null()).then(|| Self { start, len, source: Source::Malloc })
    }

    /// # Safety
    /// So many bytes are there, from that source, until this is dropped.
    pub unsafe fn at(start: *mut u8, len: usize, source: Source) -> Self {
        Self { start, len, source }
    }

    /// Of a file from an offset, or of zeros.
    pub fn map(file: Option<(RawFd, i64)>, len: usize, is_shared: bool, is_writable: bool) -> io::Result<Self> {
        let protection = libc::PROT_READ | if is_writable { libc::PROT_WRITE } else { 0 };
        let sharing = if is_shared { libc::MAP_SHARED } else { libc::MAP_PRIVATE };
        let (fd, offset, flags) =
            file.map_or((-1, 0, sharing | libc::MAP_ANONYMOUS), |(fd, offset)| (fd, offset, sharing));
        // SAFETY: the system chooses the address, so nothing is replaced.
        match unsafe { libc::mmap(std::ptr::null_mut(), len, protection, flags, fd, offset) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => Ok(Self { start: start.cast(), len, source: Source::Mapping }),
        }
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: that many bytes are there until this is dropped.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }
    }

    /// Not for a mapping that is not writable.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: as above.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.len) }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: the bytes are given back the way they came, once.
        unsafe {
            match self.source {
                Source::Malloc => libc::free(self.start.cast()),
                Source::Mapping => _ = libc::munmap(self.start.cast(), self.len),
                Source::Lent => {}
            }
        }
    }
}
