//! Tracing on threads that do not hold the lock, while the one that does waits.
//!
//! Invariant: tracing an object writes only to that object, and to lists that have a lock of their own. Its header gets
//! the `OLD` bit in one store, so a thread that reads its kind meanwhile finds the same before and after.

use crate::Vm;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// The `Vm` of the thread that is waiting.
static WAITING: AtomicPtr<Vm> = AtomicPtr::new(std::ptr::null_mut());
/// Held by the helper that stands in for it.
static STANDING_IN: Mutex<()> = Mutex::new(());

impl Vm {
    pub(super) fn share_tracing(&self, wait: impl FnOnce()) {
        WAITING.store(Self::current().map_or(std::ptr::null_mut(), std::ptr::NonNull::as_ptr), Relaxed);
        crate::guarded::while_shared(wait);
        WAITING.store(std::ptr::null_mut(), Relaxed);
    }

    /// For an extension's marking function, which expects to run alone and to be able to read objects through the API.
    #[inline]
    pub fn as_lock_holder(mark: impl FnOnce()) {
        if Self::current().is_some() {
            return mark();
        }
        let _turn = STANDING_IN.lock().unwrap_or_else(PoisonError::into_inner);
        Self::set_current(std::ptr::NonNull::new(WAITING.load(Relaxed)));
        mark();
        Self::set_current(None);
    }
}
