//! MMTk's side tables of one bit for each word, used 64 bits at a time. Its own functions take an atomic step for each bit.
//!
//! Invariant: a table is mapped for every block that Immix has ever given out. No other address may be passed.

use boule_heap::Address;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const _: () = assert!(cfg!(target_endian = "little"), "MMTk numbers the bits byte by byte");

/// The heap's bytes for one bit, and for 64.
const WORD: usize = 8;
const GROUP: usize = 64 * WORD;

/// For each distance between set bits, a group that has them from its first on.
static STRIDES: [u64; 65] = {
    let (mut strides, mut stride) = ([0; 65], 1);
    while stride < strides.len() {
        let mut bit = 0;
        while bit < 64 {
            strides[stride] |= 1 << bit;
            bit += stride;
        }
        stride += 1;
    }
    strides
};

#[derive(Clone, Copy)]
pub struct Bits {
    start: Address,
}

fn bit_of(address: Address) -> u32 {
    (address % GROUP / WORD) as u32
}

fn groups_of(range: &Range<Address>) -> impl Iterator<Item = Address> + use<> {
    (range.start / GROUP..range.end.div_ceil(GROUP)).map(|index| index * GROUP)
}

/// The bits of a group that stand for addresses in the range. The two must overlap.
fn mask(group: Address, range: &Range<Address>) -> u64 {
    let below_end = if range.end < group + GROUP { !(!0 << bit_of(range.end)) } else { !0 };
    !0 << bit_of(range.start.max(group)) & below_end
}

impl Bits {
    /// # Safety
    /// Such a table starts there, and the module's invariant will be kept.
    pub unsafe fn at(start: Address) -> Self {
        Self { start }
    }

    /// Where the bits for these addresses are.
    pub fn place_of(self, range: &Range<Address>) -> Range<Address> {
        self.start + range.start / 64..self.start + range.end / 64
    }

    #[inline]
    fn group(&self, address: Address) -> &AtomicU64 {
        // SAFETY: it is mapped, by the invariant, and aligned as the table is.
        unsafe { &*(self.start as *const AtomicU64).add(address / GROUP) }
    }

    /// Workers may be setting other bits meanwhile. MMTk does that a byte at a time, so this reads one too.
    #[inline]
    pub fn has(self, address: Address) -> bool {
        // SAFETY: as in `group`.
        let byte = unsafe { &*(self.start as *const std::sync::atomic::AtomicU8).add(address / 64) };
        byte.load(Relaxed) >> (address / WORD % 8) & 1 != 0
    }

    /// Sets the bit of each slot's first word. No worker may be running.
    #[inline]
    pub fn set_each(self, run: Range<Address>, slot_bytes: usize) {
        let (stride, mut slot) = (STRIDES[(slot_bytes / WORD).min(64)], run.start);
        while slot < run.end {
            let group = slot / GROUP * GROUP;
            let bits = stride << bit_of(slot) & mask(group, &run);
            self.group(group).store(self.group(group).load(Relaxed) | bits, Relaxed);
            slot = group + bits.ilog2() as usize * WORD + slot_bytes;
        }
    }

    /// No worker may be running.
    pub fn clear(self, range: Range<Address>) {
        for group in groups_of(&range) {
            self.group(group).store(self.group(group).load(Relaxed) & !mask(group, &range), Relaxed);
        }
    }

    #[inline]
    pub fn last_in(self, range: Range<Address>) -> Option<Address> {
        (range.start / GROUP..range.end.div_ceil(GROUP)).rev().map(|index| index * GROUP).find_map(|group| {
            let bits = self.group(group).load(Relaxed) & mask(group, &range);
            Some(group + bits.checked_ilog2()? as usize * WORD)
        })
    }

    pub fn each_in(self, range: Range<Address>) -> impl Iterator<Item = Address> {
        groups_of(&range).flat_map(move |group| {
            let first = self.group(group).load(Relaxed) & mask(group, &range);
            let rests = std::iter::successors(Some(first), |&bits| Some(bits & bits.wrapping_sub(1)));
            rests.take_while(|&bits| bits != 0).map(move |bits| group + bits.trailing_zeros() as usize * WORD)
        })
    }
}
