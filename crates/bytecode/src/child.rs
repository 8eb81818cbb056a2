//! The units inside a unit.

use crate::packed::{Packable, Packed, Store};
use crate::{SharedUnit, Source, Unit};
use std::mem::ManuallyDrop;
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};

pub enum Child {
    /// A block or a module's body, which is decoded with the unit around it.
    Inline(SharedUnit),
    Method(LazyUnit),
}

impl Child {
    pub fn unit(&self) -> &SharedUnit {
        match self {
            Self::Inline(unit) => unit,
            Self::Method(method) => method.unit(),
        }
    }
}

/// A method's unit, which is decoded when it is first asked for: most of those that a program loads never run.
#[derive(Clone)]
pub struct LazyUnit(Packed<Encoded>);

struct Encoded {
    source: Packed<Source>,
    /// Where it is among the source's methods.
    start: u32,
    uses_block: bool,
    owners: AtomicU32,
    /// Null, and then for good a `SharedUnit`. Every method has one of these, and a `OnceLock` is twice the size.
    decoded: AtomicPtr<Unit>,
}

// SAFETY: nothing else uses the field, which `LazyUnit::new` makes one.
unsafe impl Packable for Encoded {
    fn store() -> &'static Store<Self> {
        static STORE: Store<Encoded> = Store::new();
        &STORE
    }

    fn owners(&self) -> &AtomicU32 {
        &self.owners
    }
}

impl Drop for Encoded {
    fn drop(&mut self) {
        drop(NonNull::new(*self.decoded.get_mut()).map(SharedUnit));
    }
}

impl LazyUnit {
    pub(crate) fn new(source: Packed<Source>, start: u32, uses_block: bool) -> Self {
        Self(Packed::new(Encoded { source, start, uses_block, owners: 1.into(), decoded: AtomicPtr::default() }))
    }

    pub fn uses_block(&self) -> bool {
        self.0.uses_block
    }

    pub fn source(&self) -> &Packed<Source> {
        &self.0.source
    }

    pub fn is_core(&self) -> bool {
        self.0.source.is_core
    }

    pub fn unit(&self) -> &SharedUnit {
        let Encoded { source, start, decoded, .. } = &*self.0;
        if decoded.load(Ordering::Acquire).is_null() {
            let unit = ManuallyDrop::new(crate::decode::group(source, &source.methods()[*start as usize..]));
            if decoded.compare_exchange(null_mut(), unit.0.as_ptr(), Ordering::AcqRel, Ordering::Acquire).is_err() {
                drop(ManuallyDrop::into_inner(unit));
            }
        }
        // SAFETY: a `SharedUnit` is such a pointer, and this one is never written again.
        unsafe { &*decoded.as_ptr().cast() }
    }
}
