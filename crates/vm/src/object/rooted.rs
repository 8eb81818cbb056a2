//! A vector whose values stay alive, and in place, across safepoints.

use super::{Gc, Steady};
use crate::guarded::Guarded;
use crate::{Record, Trace, Visitor, Vm};
use std::cell::Cell;

/// A handle, like any other: it keeps its items while it is in a local variable or a traced field.
#[derive(Clone, Copy, Trace)]
pub struct Rooted<T>(Gc<Items<T>>);

struct Items<T> {
    items: Guarded<Vec<T>>,
    /// So many were there at the last collection, so a minor one need not read them.
    settled: Cell<usize>,
}

impl<T: Trace> Trace for Items<T> {
    fn trace(&self, visitor: &mut Visitor<'_, '_>) {
        let items = self.items.read();
        visitor.visit(&items[if visitor.is_minor() { self.settled.replace(items.len()) } else { 0 }..]);
    }
}

impl<T: Trace + 'static> Record for Items<T> {
    const NAME: &'static str = "rooted values";
}

// SAFETY: it is not `Edited`.
unsafe impl<T> Steady for Items<T> {}

impl<T: Trace + Copy + 'static> Rooted<T> {
    pub fn new(vm: &Vm, items: impl IntoIterator<Item = T>) -> Self {
        let items: Vec<T> = items.into_iter().collect();
        vm.note_outside_bytes(size_of_val(&*items));
        Self(Gc::internal(vm, Items { items: Guarded::new(items), settled: Cell::new(0) }))
    }

    pub fn push(self, vm: &Vm, item: T) {
        self.0.for_writing(vm).items.write().push(item);
    }

    pub fn get(self, index: usize) -> Option<T> {
        self.0.items.read().get(index).copied()
    }

    pub fn len(self) -> usize {
        self.0.items.read().len()
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// Iterates by index, so it stays right across safepoints and while items are added.
    pub fn iter(self) -> impl Iterator<Item = T> {
        (0..).map_while(move |index| self.get(index))
    }
}
