//! Cards: which parts of a large buffer were written since the last collection.

use crate::{Address, Heap, PAGE_BYTES};
use std::ops::Range;

pub const CARD_BYTES: usize = PAGE_BYTES / 64;

impl Heap {
    /// The address must lie in a buffer with pages of its own.
    #[inline]
    pub fn dirty_card(&mut self, address: Address) {
        if let Some(index) = self.arena.index_of(address) {
            self.arena.page_mut(index).dirty_cards |= 1 << (address % PAGE_BYTES / CARD_BYTES);
        }
    }

    /// The range must lie in a buffer with pages of its own.
    #[inline]
    pub fn dirty_cards(&mut self, range: Range<Address>) {
        let mut start = range.start;
        while start < range.end
            && let Some(index) = self.arena.index_of(start)
        {
            let end = range.end.min((start + 1).next_multiple_of(PAGE_BYTES));
            let [first, last] = [start, end - 1].map(|address| address % PAGE_BYTES / CARD_BYTES);
            self.arena.page_mut(index).dirty_cards |= (u64::MAX << first) & (u64::MAX >> (63 - last));
            start = end;
        }
    }

    /// The dirty parts of `range`, which become clean. The range must lie in a buffer with pages of its own.
    pub fn take_dirty_cards(&mut self, range: Range<Address>) -> Vec<Range<Address>> {
        let mut parts = Vec::new();
        for page_start in (range.start / PAGE_BYTES * PAGE_BYTES..range.end).step_by(PAGE_BYTES) {
            let Some(index) = self.arena.index_of(page_start) else { break };
            let mut cards = std::mem::take(&mut self.arena.page_mut(index).dirty_cards);
            while cards != 0 {
                let start = page_start + cards.trailing_zeros() as usize * CARD_BYTES;
                parts.push(start.max(range.start)..(start + CARD_BYTES).min(range.end));
                cards &= cards - 1;
            }
        }
        parts.retain(|part| !part.is_empty());
        parts
    }
}
