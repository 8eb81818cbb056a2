//! Words that may or may not be references, met in the middle of a marking.
//!
//! A major marking starts by clearing the marks, which are also what says that an old slot is in use. So a heap that
//! expects such words keeps a copy until the collection ends.

use crate::page::PageUse;
use crate::{Address, Heap, Space};

impl Heap {
    pub fn expect_ambiguous_words(&mut self) {
        self.earlier_marks.get_or_insert_default();
    }

    pub(crate) fn keep_earlier_marks(&mut self) {
        if let Some(earlier) = &mut self.earlier_marks {
            *earlier = (0..self.arena.frontier()).map(|index| self.arena.page(index).marks).collect();
        }
    }

    pub(crate) fn forget_earlier_marks(&mut self) {
        self.earlier_marks = self.earlier_marks.take().map(|_| Vec::new());
    }

    /// Whether a slot of this space started at `word` and was in use when the collection began.
    pub(crate) fn was_in_use(&self, word: Address, space: Space) -> bool {
        let Some(index) = self.arena.owner_of(word) else { return false };
        let page = self.arena.page(index);
        let slot = page.slot_at(word);
        let earlier = self.earlier_marks.as_ref().and_then(|earlier| earlier.get(index as usize));
        let was_marked = || earlier.is_some_and(|marks| marks[slot as usize / 64] >> (slot % 64) & 1 != 0);
        let own_space = if page.usage == PageUse::Large { Space::Buffers } else { page.pool.space() };
        page.usage != PageUse::Free
            && own_space == space
            && word == self.arena.start_of(index) + slot as usize * page.bytes_per_slot()
            && (slot < page.handed_out || page.is_marked(slot) || was_marked())
    }
}
