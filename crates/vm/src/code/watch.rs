//! Assumptions, and the compiled code that rests on each.

use crate::guarded::Guarded;
use crate::{Trace, record};
use std::cell::Cell;

/// An assumption that compiled code and caches can depend on.
#[derive(Default, Trace)]
pub struct Watch {
    broken: Cell<bool>,
    dependents: Guarded<Vec<u32>>,
}
record!(Watch as "watch");

impl Watch {
    #[inline(always)]
    pub fn holds(&self) -> bool {
        !self.broken.get()
    }

    pub(crate) fn is_relied_on(&self) -> bool {
        !self.dependents.read().is_empty()
    }

    /// Makes the [`Compiled`] with this id depend on it.
    pub fn add(&self, compiled: u32) {
        let mut dependents = self.dependents.write();
        if dependents.last() != Some(&compiled) {
            dependents.push(compiled);
        }
    }

    pub(crate) fn set_broken(&self) {
        self.broken.set(true);
    }

    pub(crate) fn take_dependents(&self) -> Vec<u32> {
        self.dependents.take()
    }

    /// Lets it be assumed again.
    pub(crate) fn renew(&self) {
        self.broken.set(false);
    }
}
