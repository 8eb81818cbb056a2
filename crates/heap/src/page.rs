//! What is known of one page. It is kept in a side table, so marking never writes to a page.

use crate::{PAGE_BYTES, Pool};
use std::ops::Range;

const MOST_SLOTS: usize = PAGE_BYTES / 16;

pub(crate) type Marks = [u64; MOST_SLOTS / 64];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum PageUse {
    /// Zero, so that untouched table memory describes free pages.
    Free = 0,
    Slots,
    /// The first page of one large buffer, which is its slot 0.
    Large,
    /// A later page of a large buffer; `span` pages back is the first.
    LargeTail,
}

#[repr(C, align(64))]
pub(crate) struct Page {
    pub usage: PageUse,
    pub pool: Pool,
    /// Whether the page may be backed by memory.
    pub resident: bool,
    /// Its contents are being moved out, so nothing is allocated in it.
    pub is_evacuating: bool,
    pub slot_bytes: u32,
    /// Multiplying by this and shifting divides by `slot_bytes`, exactly for offsets within a page.
    reciprocal: u32,
    pub slots: u32,
    pub marked: u32,
    /// How many of the marked slots the heap's statistics already count.
    pub counted: u32,
    pub handed_out: u32,
    pub span: u32,
    pub dirty_cards: u64,
    pub marks: Marks,
}

impl Page {
    pub fn format_slots(&mut self, pool: Pool) {
        let bytes = pool.slot_bytes();
        self.usage = PageUse::Slots;
        self.pool = pool;
        self.slot_bytes = bytes as u32;
        self.reciprocal = (1u64 << 32).div_ceil(bytes as u64) as u32;
        self.slots = (PAGE_BYTES / bytes) as u32;
    }

    pub fn format_large(&mut self, pages: u32) {
        self.usage = PageUse::Large;
        self.reciprocal = 0;
        self.slots = 1;
        self.handed_out = 1;
        self.span = pages;
    }

    pub fn bytes_per_slot(&self) -> usize {
        if self.usage == PageUse::Large { self.span as usize * PAGE_BYTES } else { self.slot_bytes as usize }
    }

    #[inline]
    pub fn slot_at(&self, address: usize) -> u32 {
        (((address % PAGE_BYTES) as u64 * u64::from(self.reciprocal)) >> 32) as u32
    }

    #[inline]
    pub fn is_marked(&self, slot: u32) -> bool {
        self.marks[slot as usize / 64 % self.marks.len()] >> (slot % 64) & 1 != 0
    }

    /// Returns whether the slot was unmarked.
    #[inline]
    pub fn mark(&mut self, slot: u32) -> bool {
        let word = &mut self.marks[slot as usize / 64 % (MOST_SLOTS / 64)];
        let bit = 1 << (slot % 64);
        if *word & bit != 0 {
            return false;
        }
        *word |= bit;
        self.marked += 1;
        true
    }

    pub fn clear_marks(&mut self) {
        self.marks[..self.slots.div_ceil(64) as usize].fill(0);
        self.marked = 0;
        self.counted = 0;
        self.dirty_cards = 0;
    }

    /// Where its last marked slot ends.
    pub fn marked_extent(&self) -> usize {
        let last = self.marks.iter().enumerate().rfind(|&(_, &word)| word != 0);
        last.map_or(0, |(index, word)| 64 * index + 64 - word.leading_zeros() as usize) * self.slot_bytes as usize
    }

    /// The first run of unmarked slots at or after `from`.
    pub fn free_run(&self, from: u32) -> Option<Range<u32>> {
        if self.marked == 0 {
            return (from < self.slots).then_some(from..self.slots);
        }
        let start = self.next_with_mark(from, false);
        (start < self.slots).then(|| start..self.next_with_mark(start, true))
    }

    fn next_with_mark(&self, mut slot: u32, marked: bool) -> u32 {
        while slot < self.slots {
            let word = self.marks[slot as usize / 64];
            let wanted = (if marked { word } else { !word }) >> (slot % 64);
            if wanted != 0 {
                return (slot + wanted.trailing_zeros()).min(self.slots);
            }
            slot = (slot | 63) + 1;
        }
        self.slots
    }
}
