//! The fields through which a [`crate::Unit`] reads the rest of its block, as slices.
//!
//! They cannot be made or moved outside this crate, so each is always in a unit that is in its block.

use crate::{Insn, Pc, Unit};
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering::Relaxed};

/// The distance from this field to the first element. The next field is a table too, which starts where this one ends.
#[repr(transparent)]
pub struct Table<T>(u32, PhantomData<T>);

impl<T> Table<T> {
    pub(crate) fn at_distance(bytes: usize) -> Self {
        Self(bytes.try_into().expect("a unit is under 4 GB"), PhantomData)
    }

    #[inline(always)]
    pub(crate) fn start(&self) -> usize {
        ptr::from_ref(self).addr() + self.0 as usize
    }
}

impl<T> Deref for Table<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: `decode` exposed the block's provenance, and filled it from this table's start to the next one's.
        unsafe {
            let next = &*ptr::with_exposed_provenance::<Self>(ptr::from_ref(self).addr() + size_of::<Self>());
            let len = (next.start() - self.start()) / size_of::<T>();
            std::slice::from_raw_parts(ptr::with_exposed_provenance(self.start()), len)
        }
    }
}

impl<'a, T> IntoIterator for &'a Table<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// The instructions as they were compiled. The interpreter runs them in place, and tracing changes them there, under
/// the frames that are running. So before the first change, they are copied for everything else to read.
pub struct Insns {
    compiled: AtomicPtr<Insn>,
    len: u32,
    is_copy: AtomicBool,
}

impl Insns {
    pub(crate) fn new(running: NonNull<Insn>, len: usize) -> Self {
        Self { compiled: AtomicPtr::new(running.as_ptr()), len: len as u32, is_copy: false.into() }
    }
}

impl Unit {
    /// The first of the instructions that run.
    #[inline(always)]
    pub fn running(&self) -> *const Insn {
        ptr::with_exposed_provenance(ptr::from_ref(self).addr() + size_of::<Self>())
    }

    pub fn has_been_rewritten(&self) -> bool {
        self.insns.is_copy.load(Relaxed)
    }

    /// Changes one of those that run.
    ///
    /// # Safety
    /// No other thread is using them, and no slice of them from before the first change is used again. The new instruction
    /// keeps the interpreter's invariants.
    pub unsafe fn rewrite(&self, pc: Pc, insn: Insn) {
        assert!(pc < self.insns.len);
        if !self.insns.is_copy.swap(true, Relaxed) {
            self.insns.compiled.store(Box::into_raw(Box::<[Insn]>::from(&*self.insns)).cast(), Relaxed);
        }
        // SAFETY: it is in range, and the rest is the caller's promise.
        unsafe { self.running().cast_mut().add(pc as usize).write(insn) }
    }
}

impl Deref for Insns {
    type Target = [Insn];

    #[inline(always)]
    fn deref(&self) -> &[Insn] {
        // SAFETY: there are that many, in the unit's block or in the copy, which both last as long as the unit.
        unsafe { std::slice::from_raw_parts(self.compiled.load(Relaxed), self.len as usize) }
    }
}

impl<'a> IntoIterator for &'a Insns {
    type Item = &'a Insn;
    type IntoIter = std::slice::Iter<'a, Insn>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl Drop for Insns {
    fn drop(&mut self) {
        if *self.is_copy.get_mut() {
            // SAFETY: `rewrite` made it from such a box.
            drop(unsafe { Box::from_raw(ptr::slice_from_raw_parts_mut(*self.compiled.get_mut(), self.len as usize)) });
        }
    }
}
