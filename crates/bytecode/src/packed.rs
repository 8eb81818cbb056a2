//! Counted references to small values of one type that lie side by side.
//!
//! `malloc` would scatter them among all else, and a forked child that wrote to some would copy a page for each.

use std::mem::MaybeUninit;
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

const CHUNK_BYTES: usize = 16 << 10;

/// # Safety
/// `owners` gives the same field every time. It is one when the value is packed, and only [`Packed`] changes it.
pub unsafe trait Packable: Send + Sync + Sized + 'static {
    fn store() -> &'static Store<Self>;

    fn owners(&self) -> &AtomicU32;
}

/// Its memory is reused, and never freed.
pub struct Store<T: 'static>(Mutex<Places<T>>);

struct Places<T: 'static> {
    unused: &'static mut [MaybeUninit<T>],
    freed: Vec<&'static mut MaybeUninit<T>>,
}

impl<T> Store<T> {
    pub(crate) const fn new() -> Self {
        Self(Mutex::new(Places { unused: &mut [], freed: Vec::new() }))
    }

    fn places(&self) -> MutexGuard<'_, Places<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take(&self) -> &'static mut MaybeUninit<T> {
        let mut places = self.places();
        loop {
            if let Some(place) = places.freed.pop().or_else(|| places.unused.split_off_first_mut()) {
                return place;
            }
            places.unused = Box::leak(Box::new_uninit_slice(CHUNK_BYTES / size_of::<T>()));
        }
    }
}

pub struct Packed<T: Packable>(NonNull<T>);

// SAFETY: as for an `Arc`: the value is `Send` and `Sync`, and its count is atomic.
unsafe impl<T: Packable> Send for Packed<T> {}
// SAFETY: as above.
unsafe impl<T: Packable> Sync for Packed<T> {}

impl<T: Packable> Packed<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(T::store().take().write(value).into())
    }
}

impl<T: Packable> Deref for Packed<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the value lasts until its last owner is dropped.
        unsafe { self.0.as_ref() }
    }
}

impl<T: Packable> Clone for Packed<T> {
    #[inline]
    fn clone(&self) -> Self {
        assert!(self.owners().fetch_add(1, Ordering::Relaxed) < u32::MAX / 2, "a value has too many owners");
        Self(self.0)
    }
}

impl<T: Packable> Drop for Packed<T> {
    fn drop(&mut self) {
        if self.owners().fetch_sub(1, Ordering::AcqRel) == 1 {
            // SAFETY: this was the last owner, and the place is the store's for good.
            let place = unsafe {
                self.0.drop_in_place();
                self.0.cast().as_mut()
            };
            T::store().places().freed.push(place);
        }
    }
}
