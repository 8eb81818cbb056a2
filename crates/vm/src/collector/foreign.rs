//! What the collector does for C extensions, which use no handles and often no barrier.

use crate::{Value, Vm};

impl Vm {
    pub(super) fn has_extensions(&self) -> bool {
        self.hooks().extensions.is_some()
    }

    /// The write barrier, for an object that has been written behind the VM's back.
    #[inline]
    pub fn note_foreign_write(&self, owner: Value) {
        if let Some(object) = owner.as_object() {
            self.barrier(object);
        }
    }

    /// Says how many objects every minor collection traces again.
    pub fn set_unprotected_count(&self, count: usize) {
        self.with_budget(|budget| budget.set_fixed_minor_work(64 * count));
    }

    /// After destructors that have waited for the end of a collection.
    pub fn recount_outside_bytes(&self) {
        self.with_budget(boule_heap::Budget::recount_outside_bytes);
    }
}
