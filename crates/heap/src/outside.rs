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

/// Whether `malloc` has this much to give: for work in Rust, which would abort without it.
#[inline]
pub fn has_room(bytes: usize) -> bool {
    const ALWAYS_THERE: usize = 1 << 20;
    bytes <= ALWAYS_THERE || {
        let mut trial = Vec::<u8>::new();
        let outcome = trial.try_reserve_exact(bytes);
        // An allocation that nothing uses may be optimised away.
        std::hint::black_box(trial);
        outcome.is_ok()
    }
}

/// A C library is refused before the last of the memory is gone, since it takes some to raise its error.
fn leaves_margin(bytes: usize) -> bool {
    const STEP: usize = 4 << 20;
    /// The most that `malloc` adds to a request.
    const ROUNDING: usize = 4 << 10;
    OutsideBytes::total() % STEP < STEP.saturating_sub(bytes.saturating_add(ROUNDING))
        || has_room(bytes.saturating_add(2 * STEP))
}

/// C's `malloc`, counted.
pub fn allocate(bytes: usize) -> *mut c_void {
    if !leaves_margin(bytes) {
        return std::ptr::null_mut();
    }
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
    if !leaves_margin(bytes) {
        return std::ptr::null_mut();
    }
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
