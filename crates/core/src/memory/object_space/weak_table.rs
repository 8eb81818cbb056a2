//! A table keyed by the addresses of objects that it does not keep alive.
//!
//! Invariant: an entry that is not listed as young mentions only objects that have survived a
//! collection. A minor one neither frees nor moves those, so it visits the young entries alone.

use boule_vm::object::{Progress, Scope};
use boule_vm::{Purge, Trace, Value, Visitor};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

#[derive(Default)]
pub struct WeakTable<T> {
    entries: IndexMap<Value, T, FxBuildHasher>,
    young: FxHashSet<Value>,
    progress: Progress,
}

impl<T> WeakTable<T> {
    /// Some may have been found dead: see [`boule_vm::Vm::is_condemned`].
    pub fn entries(&self) -> &IndexMap<Value, T, FxBuildHasher> {
        &self.entries
    }

    pub fn insert(&mut self, key: Value, item: T) {
        self.entries.insert(key, item);
        self.young.insert(key);
    }

    pub fn remove(&mut self, key: Value) -> Option<T> {
        self.young.remove(&key);
        self.entries.swap_remove(&key)
    }

    /// Drops the entries whose keys died. `keep` sees each entry that may have changed, with its key
    /// before and after, and can drop it too.
    pub fn purge(&mut self, purge: Purge<'_>, mut keep: impl FnMut(Value, Option<Value>, &mut T) -> bool) {
        let young = std::mem::take(&mut self.young);
        let mut visit = |key, item: &mut T| {
            let survivor = purge.follow(key);
            keep(key, survivor, item).then_some(survivor).flatten()
        };
        for key in young {
            if self.entries.get_mut(&key).is_some_and(|item| visit(key, item).is_none()) {
                self.entries.swap_remove(&key);
            }
        }
        for position in self.progress.positions(purge, self.entries.len()) {
            if self.entries.get_index_mut(position).is_some_and(|(&key, item)| visit(key, item).is_none()) {
                self.entries.swap_remove_index(position);
            }
        }
        if let Scope::Moved = purge.scope {
            let entries = std::mem::take(&mut self.entries).into_iter();
            self.entries = entries.filter_map(|(key, mut item)| Some((visit(key, &mut item)?, item))).collect();
        }
    }
}

impl<T: Trace> Trace for WeakTable<T> {
    fn trace(&self, visitor: &mut Visitor<'_, '_>) {
        if visitor.is_minor() {
            self.young.iter().filter_map(|key| self.entries.get(key)).for_each(|item| visitor.visit(item));
        } else {
            self.entries.values().for_each(|item| visitor.visit(item));
        }
    }
}
