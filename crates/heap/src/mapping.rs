//! Memory straight from the system.

use crate::Address;

/// Zeroed private memory that costs nothing until it is touched.
pub struct Mapping {
    start: Address,
    bytes: usize,
}

impl Mapping {
    pub fn new(bytes: usize) -> Option<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new anonymous mapping aliases nothing.
        let start =
            unsafe { libc::mmap(std::ptr::null_mut(), bytes, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        (start != libc::MAP_FAILED).then(|| Self { start: start as Address, bytes })
    }

    pub fn start(&self) -> Address {
        self.start
    }

    pub fn end(&self) -> Address {
        self.start + self.bytes
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the range that `new` mapped, and its owner is done with it.
        unsafe { libc::munmap(self.start as *mut libc::c_void, self.bytes) };
    }
}
