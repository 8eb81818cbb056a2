//! Assumptions, and the compiled code that rests on each.

use crate::shared::SharedCell;
use crate::{Trace, record};

/// An assumption that compiled code and caches can depend on.
///
/// Every method entry has one, so it is one word: a `Box<Vec<u32>>` of dependents or zero, plus [`BROKEN`].
#[derive(Default, Trace)]
pub struct Watch(SharedCell<usize>);
record!(Watch as "watch", Always);

const BROKEN: usize = 1;

impl Watch {
    #[inline(always)]
    pub fn holds(&self) -> bool {
        self.0.get() & BROKEN == 0
    }

    pub(crate) fn broken() -> Self {
        Self(SharedCell::new(BROKEN))
    }

    pub(crate) fn is_relied_on(&self) -> bool {
        self.0.get() & !BROKEN != 0
    }

    /// Makes the [`Compiled`] with this id depend on it. Only the first writes to the watch, which a forked child may share.
    pub fn add(&self, compiled: u32) {
        crate::shared::claim();
        if !self.is_relied_on() {
            self.0.update(|word| word | Box::into_raw(Box::<Vec<u32>>::default()).expose_provenance());
        }
        // SAFETY: the word was made from a box, as above, and no other reference to its contents outlasts a call.
        let dependents = unsafe { &mut *std::ptr::with_exposed_provenance_mut::<Vec<u32>>(self.0.get() & !BROKEN) };
        if dependents.last() != Some(&compiled) {
            dependents.push(compiled);
        }
    }

    pub(crate) fn set_broken(&self) {
        self.0.update(|word| word | BROKEN);
    }

    pub(crate) fn take_dependents(&self) -> Vec<u32> {
        crate::shared::claim();
        match self.0.replace(self.0.get() & BROKEN) & !BROKEN {
            0 => Vec::new(),
            // SAFETY: `add` made the word from a box, which it has just given up.
            address => *unsafe { Box::from_raw(std::ptr::with_exposed_provenance_mut(address)) },
        }
    }

    /// Lets it be assumed again.
    pub(crate) fn renew(&self) {
        self.0.update(|word| word & !BROKEN);
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        if self.is_relied_on() {
            self.take_dependents();
        }
    }
}
