//! Memory that objects own outside the heap. It counts towards major collections and the limit as their slots do.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// For the process, because a destructor is given no heap.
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
