//! What has been assumed about names, whichever class has them.

use crate::code::Watch;
use crate::shared::Shared;
use crate::{Gc, Symbol, Trace};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default, Trace)]
pub(crate) struct NameWatches {
    /// Defining a method whose name was never looked up invalidates nothing.
    looked_up: Shared<FxHashSet<Symbol>>,
    /// The names of the methods that any refinement has.
    refined: Shared<FxHashSet<Symbol>>,
    constants: Shared<FxHashMap<Symbol, Gc<Watch>>>,
}

impl NameWatches {
    pub fn note_lookup(&self, name: Symbol) {
        self.looked_up.write().insert(name.pinned());
    }

    pub fn was_looked_up(&self, name: Symbol) -> bool {
        self.looked_up.read().contains(&name)
    }

    /// Returns whether that is new.
    pub fn note_refined(&self, name: Symbol) -> bool {
        self.refined.write().insert(name)
    }

    #[inline]
    pub fn is_refined(&self, name: Symbol) -> bool {
        let names = self.refined.read();
        !names.is_empty() && names.contains(&name)
    }

    pub fn constant_watch(&self, name: Symbol, make: impl FnOnce() -> Gc<Watch>) -> Gc<Watch> {
        *self.constants.write().entry(name).or_insert_with(make)
    }

    pub fn take_constant_watch(&self, name: Symbol) -> Option<Gc<Watch>> {
        self.constants.write().remove(&name)
    }

    pub fn take_constant_watches(&self) -> impl Iterator<Item = Gc<Watch>> {
        self.constants.take().into_values()
    }
}
