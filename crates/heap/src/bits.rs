//! One bit for each slot of a page. They are kept apart from the pages, so marking never writes to one.

use crate::PAGE_BYTES;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const WORDS: usize = PAGE_BYTES / 16 / 64;

/// All zeros is valid. Only [`Bits::set_atomically`] may be called from several threads at once.
#[repr(C, align(64))]
pub(crate) struct Bits([AtomicU64; WORDS]);

impl Bits {
    #[inline(always)]
    fn word(&self, slot: u32) -> &AtomicU64 {
        &self.0[slot as usize / 64 % WORDS]
    }

    fn words(&self, slots: u32) -> &[AtomicU64] {
        &self.0[..slots.div_ceil(64) as usize]
    }

    #[inline(always)]
    pub fn has(&self, slot: u32) -> bool {
        self.word(slot).load(Relaxed) >> (slot % 64) & 1 != 0
    }

    /// Returns whether the bit was clear.
    #[inline(always)]
    pub fn set(&self, slot: u32) -> bool {
        let (word, bit) = (self.word(slot).load(Relaxed), 1 << (slot % 64));
        if word & bit == 0 {
            self.word(slot).store(word | bit, Relaxed);
        }
        word & bit == 0
    }

    #[inline]
    pub fn set_atomically(&self, slot: u32) {
        if !self.has(slot) {
            self.word(slot).fetch_or(1 << (slot % 64), Relaxed);
        }
    }

    pub fn clear(&self, slot: u32) {
        self.word(slot).store(self.word(slot).load(Relaxed) & !(1 << (slot % 64)), Relaxed);
    }

    pub fn count(&self, slots: u32) -> u32 {
        self.words(slots).iter().map(|word| word.load(Relaxed).count_ones()).sum()
    }

    /// Gives each word what `combine` makes of it and of the other's. One that is right already is left unwritten, so
    /// that a forked child keeps sharing it.
    #[inline]
    pub fn combine(&self, other: &Self, slots: u32, combine: impl Fn(u64, u64) -> u64) {
        for (ours, theirs) in self.words(slots).iter().zip(&other.0) {
            let (before, after) = (ours.load(Relaxed), combine(ours.load(Relaxed), theirs.load(Relaxed)));
            if after != before {
                ours.store(after, Relaxed);
            }
        }
    }

    /// Sets those that the other lacks. [`Bits::set_atomically`] may be called meanwhile.
    pub fn set_all_but(&self, other: &Self, slots: u32) {
        for (ours, theirs) in self.words(slots).iter().zip(&other.0) {
            if ours.load(Relaxed) | theirs.load(Relaxed) != u64::MAX {
                ours.fetch_or(!theirs.load(Relaxed), Relaxed);
            }
        }
    }

    pub fn clear_all(&self) {
        self.combine(self, 64 * WORDS as u32, |_, _| 0);
    }

    /// One past the last bit that is set.
    pub fn extent(&self) -> usize {
        let last = self.0.iter().map(|word| word.load(Relaxed)).enumerate().rfind(|&(_, word)| word != 0);
        last.map_or(0, |(index, word)| 64 * index + 64 - word.leading_zeros() as usize)
    }

    /// The first run of clear bits among these.
    #[inline]
    pub fn clear_run(&self, slots: Range<u32>) -> Option<Range<u32>> {
        let start = self.next(slots.clone(), false);
        (start < slots.end).then(|| start..self.next(start..slots.end, true))
    }

    #[inline]
    fn next(&self, Range { start: mut slot, end }: Range<u32>, is_set: bool) -> u32 {
        while slot < end {
            let word = self.word(slot).load(Relaxed);
            let wanted = (if is_set { word } else { !word }) >> (slot % 64);
            if wanted != 0 {
                return (slot + wanted.trailing_zeros()).min(end);
            }
            slot = (slot | 63) + 1;
        }
        end
    }
}
