//! The lookups that a class remembers.
//!
//! Most were made once, while the class was being defined. So a major collection drops those that nothing else has:
//! whatever keeps an entry must trace it, or depend on its watch.

use super::Entry;
use crate::object::NameTable;
use crate::{Gc, Trace, Value, Visitor, Vm};

#[derive(Default)]
pub(super) struct Entries(pub NameTable<Gc<Entry>>);

impl Trace for Entries {
    fn trace(&self, visitor: &mut Visitor<'_, '_>) {
        for entry in self.0.values() {
            // A site cannot keep a weak target, which is still its profile.
            let is_needed = || entry.watch.is_relied_on() || entry.latest_target.get().is_some_and(|it| it.is_weak);
            if !visitor.is_major() || is_needed() {
                visitor.visit(entry);
            }
        }
    }
}

impl Entry {
    /// Its class is to keep it from now on, even if a major marking has traced that already.
    pub(crate) fn note_needed(&self, vm: &Vm) {
        self.class.for_writing(vm);
    }

    /// Makes the compiled code with this id depend on it.
    pub fn add_dependent(&self, vm: &Vm, compiled: u32) {
        if !self.watch.is_relied_on() {
            self.note_needed(vm);
        }
        self.watch.add(compiled);
    }
}

impl Entries {
    /// After a major marking. A table that has lost nothing is left unwritten, so that a forked child keeps sharing its page.
    pub fn purge(&mut self, is_live: impl Fn(Value) -> bool) {
        if !self.0.values().all(|entry| is_live(entry.value())) {
            self.0.retain(|entry| is_live(entry.value()));
        }
    }
}
