//! What a weak table is told by a collection.

use crate::Value;
use boule_heap::Slice;
use std::cell::Cell;

/// Gives `None` for a value that has died, and otherwise the value, at its new address if it has moved.
pub type Survivor<'a> = &'a dyn Fn(Value) -> Option<Value>;

/// A table must ask `survivor` of every value in the entries that it looks at: compaction learns from that what is held.
#[derive(Clone, Copy)]
pub struct Purge<'a> {
    pub survivor: Survivor<'a>,
    pub scope: Scope<'a>,
}

#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// The entries made since the last collection.
    Young,
    /// All the entries, after the major marking of this number. Work that the slice has no room for is asked for again.
    Old { number: u64, slice: &'a Slice },
    /// All the entries, at once. None has died.
    Moved,
}

impl Purge<'_> {
    #[inline]
    pub fn follow(self, value: Value) -> Option<Value> {
        (self.survivor)(value)
    }

    #[inline]
    pub fn is_live(self, value: impl Into<Value>) -> bool {
        self.follow(value.into()).is_some()
    }
}

/// How far a table has got with a purge of [`Scope::Old`].
///
/// It goes from the last entry to the first. So between slices the table may add entries at its end, and fill a gap with its last.
#[derive(Default)]
pub struct Progress {
    number: Cell<u64>,
    unchecked: Cell<usize>,
}

impl Progress {
    /// The positions to look at now, in a table of `len` entries. The entry at each may be removed, by a swap with the last.
    pub fn positions<'a>(&'a self, purge: Purge<'a>, len: usize) -> impl Iterator<Item = usize> {
        const STEPS: usize = 4;
        let slice = match purge.scope {
            Scope::Old { number, slice } => {
                let is_new = self.number.replace(number) != number;
                self.unchecked.update(|unchecked| if is_new { len } else { unchecked.min(len) });
                Some(slice)
            }
            _ => None,
        };
        std::iter::from_fn(move || {
            let position = self.unchecked.get().checked_sub(1)?;
            slice?.spend(STEPS).then(|| self.unchecked.replace(position) - 1)
        })
    }
}
