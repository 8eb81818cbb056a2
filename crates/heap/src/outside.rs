//! Memory that objects own outside the heap. It counts towards major collections and the limit as their slots do.

use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// For the process, because neither a destructor nor a C library's allocator is given a heap.
static TOTAL: AtomicUsize = AtomicUsize::new(0);

/// Stands for some such memory until it is dropped.
#[derive(Debug, Default)]
pub struct OutsideBytes(usize);

impl OutsideBytes {
    pub fn new(bytes: usize) -> Self {
        TOTAL.fetch_add(bytes, Relaxed);
        Self(bytes)
    }

    pub(crate) fn total() -> usize {
        TOTAL.load(Relaxed)
    }
}

impl Drop for OutsideBytes {
    fn drop(&mut self) {
        TOTAL.fetch_sub(self.0, Relaxed);
    }
}

/// C's `malloc`, counted.
pub fn allocate(bytes: usize) -> *mut c_void {
    // SAFETY: the memory is new, or null, whose size is zero.
    unsafe {
        let memory = libc::malloc(bytes);
        TOTAL.fetch_add(libc::malloc_usable_size(memory), Relaxed);
        memory
    }
}

/// C's `realloc`, counted.
///
/// # Safety
/// The memory is null, or came from this module and has not been freed.
pub unsafe fn reallocate(memory: *mut c_void, bytes: usize) -> *mut c_void {
    // SAFETY: the caller's promise. Since the size is not zero, a failure leaves the memory as it was.
    unsafe {
        let (before, moved) = (libc::malloc_usable_size(memory), libc::realloc(memory, bytes.max(1)));
        if !moved.is_null() {
            TOTAL.fetch_add(libc::malloc_usable_size(moved).wrapping_sub(before), Relaxed);
        }
        moved
    }
}

/// C's `free`, counted.
///
/// # Safety
/// As for [`reallocate`].
pub unsafe fn free(memory: *mut c_void) {
    // SAFETY: the caller's promise.
    unsafe {
        TOTAL.fetch_sub(libc::malloc_usable_size(memory), Relaxed);
        libc::free(memory);
    }
}
