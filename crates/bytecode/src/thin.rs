//! A boxed slice in one word, for records that have many tables and leave most of them empty.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::alloc::{self, Layout};
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::NonNull;

/// Points at the length, which the elements follow. An empty one allocates nothing.
pub struct ThinSlice<T>(NonNull<usize>, PhantomData<T>);

static EMPTY: usize = 0;

// SAFETY: it owns its elements, as a `Box` does.
unsafe impl<T: Send> Send for ThinSlice<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for ThinSlice<T> {}

impl<T> ThinSlice<T> {
    fn layout(len: usize) -> Layout {
        const { assert!(align_of::<T>() <= align_of::<usize>()) };
        let layout = Layout::array::<T>(len).and_then(|elements| Layout::new::<usize>().extend(elements));
        layout.expect("it fits in memory").0
    }

    pub fn new(mut items: impl ExactSizeIterator<Item = T>) -> Self {
        let len = items.len();
        if len == 0 {
            return Self::default();
        }
        // SAFETY: the layout has room for the length and for that many elements, all of which are written before it is read.
        unsafe {
            let block = NonNull::new(alloc::alloc(Self::layout(len)).cast::<usize>());
            let block = block.unwrap_or_else(|| alloc::handle_alloc_error(Self::layout(len)));
            block.write(len);
            for index in 0..len {
                block.add(1).cast::<T>().add(index).write(items.next().expect("an iterator has its length"));
            }
            Self(block, PhantomData)
        }
    }
}

impl<T> Default for ThinSlice<T> {
    fn default() -> Self {
        Self(NonNull::from(&EMPTY), PhantomData)
    }
}

impl<T> Deref for ThinSlice<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: that many elements follow the length, and need no more alignment than it.
        unsafe { std::slice::from_raw_parts(self.0.add(1).cast().as_ptr(), self.0.read()) }
    }
}

impl<T> Drop for ThinSlice<T> {
    fn drop(&mut self) {
        let len = self.len();
        if len > 0 {
            // SAFETY: `new` made the block with this layout, and wrote the elements.
            unsafe {
                NonNull::slice_from_raw_parts(self.0.add(1).cast::<T>(), len).drop_in_place();
                alloc::dealloc(self.0.as_ptr().cast(), Self::layout(len));
            }
        }
    }
}

impl<'a, T> IntoIterator for &'a ThinSlice<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T: Clone> Clone for ThinSlice<T> {
    fn clone(&self) -> Self {
        Self::new(self.iter().cloned())
    }
}

impl<T: std::fmt::Debug> std::fmt::Debug for ThinSlice<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (**self).fmt(f)
    }
}

impl<T: Serialize> Serialize for ThinSlice<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (**self).serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for ThinSlice<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::new(Vec::deserialize(deserializer)?.into_iter()))
    }
}
