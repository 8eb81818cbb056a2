//! Interrupts: requests that the running code stop at its next safepoint.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicUsize};

#[derive(Clone, Copy, Debug)]
#[repr(u32)]
pub enum Interrupt {
    Collect = 1,
    /// Something that may run Ruby code or switch threads: see [`crate::Hooks::external_interrupt`].
    External = 2,
    /// More is alive than the heap may hold.
    OutOfMemory = 4,
    /// Another realm is waiting for this one to give way.
    World = 8,
}

impl Interrupt {
    /// Those that Ruby code can notice, for which compiled code goes back to the interpreter.
    pub const LOUD: u32 = Self::External as u32 | Self::OutOfMemory as u32;
}

/// What one thread has been asked to do. Only a [`Doorbell`] writes it from outside.
#[derive(Default)]
#[repr(C)]
pub struct Interrupts {
    pub pending: AtomicU32,
    /// The lowest safe machine stack address, or the highest address when something is pending, so
    /// that a compiled prologue makes one check for both. Only `pending` is exact.
    pub stack_trigger: AtomicUsize,
}

impl Interrupts {
    #[inline]
    pub fn request(&self, interrupt: Interrupt) {
        self.add(interrupt as u32);
    }

    #[inline]
    fn add(&self, bits: u32) {
        if self.pending.load(Relaxed) & bits != bits {
            self.pending.fetch_or(bits, Relaxed);
        }
        self.stack_trigger.store(usize::MAX, Relaxed);
    }

    #[inline(always)]
    pub(crate) fn any(&self) -> bool {
        self.pending.load(Relaxed) != 0
    }

    pub(crate) fn take(&self, interrupt: Interrupt) -> bool {
        self.pending.fetch_and(!(interrupt as u32), Relaxed) & interrupt as u32 != 0
    }
}

/// Interrupts whichever thread holds a realm's lock, or is the next to. Any thread or signal handler may ring it.
///
/// A request is noted here before the holder is looked up, and a new holder names itself before it reads the note, so
/// none is lost. One may be served twice, which does no harm.
#[derive(Default)]
pub struct Doorbell {
    noted: AtomicU32,
    holder: AtomicPtr<Interrupts>,
}

impl Doorbell {
    pub fn ring(&self, interrupt: Interrupt) {
        self.noted.fetch_or(interrupt as u32, SeqCst);
        // SAFETY: it is null, or `direct_to` made it from a `&'static`.
        if let Some(holder) = unsafe { self.holder.load(SeqCst).as_ref() } {
            holder.request(interrupt);
        }
    }

    pub(crate) fn direct_to(&self, holder: &'static Interrupts) {
        self.holder.store(std::ptr::from_ref(holder).cast_mut(), SeqCst);
        let noted = self.noted.swap(0, SeqCst);
        if noted != 0 {
            holder.add(noted);
        }
    }

    /// What the holder has not served is left for the next.
    pub(crate) fn take_back(&self, holder: &Interrupts) {
        if holder.any() {
            self.noted.fetch_or(holder.pending.swap(0, Relaxed), SeqCst);
        }
    }
}
