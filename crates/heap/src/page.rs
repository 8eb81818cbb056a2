//! What is known of one page. It is kept in a side table.

use crate::{Group, PAGE_BYTES, Pool, Space};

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

#[repr(C, align(32))]
pub(crate) struct Page {
    pub usage: PageUse,
    pub pool: Pool,
    /// Whether the page may be backed by memory.
    pub resident: bool,
    /// Its contents are to be moved out with this group's, so nothing is allocated in it.
    pub group: Option<Group>,
    pub slot_bytes: u32,
    /// Multiplying by this and shifting divides by `slot_bytes`, exactly for offsets within a page.
    reciprocal: u32,
    pub slots: u32,
    /// How many slots were old when it was last filed.
    pub old: u32,
    pub handed_out: u32,
    pub span: u32,
}

const _: () = assert!(size_of::<Page>() == 32);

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

    #[inline]
    pub fn bytes_per_slot(&self) -> usize {
        if self.usage == PageUse::Large { self.span as usize * PAGE_BYTES } else { self.slot_bytes as usize }
    }

    /// Whether it is a page of slots, or the first of a large buffer.
    #[inline]
    pub fn has_slots(&self) -> bool {
        matches!(self.usage, PageUse::Slots | PageUse::Large)
    }

    #[inline]
    pub fn space(&self) -> Space {
        if self.usage == PageUse::Slots { self.pool.space() } else { Space::Buffers }
    }

    #[inline]
    pub fn slot_at(&self, address: usize) -> u32 {
        (((address % PAGE_BYTES) as u64 * u64::from(self.reciprocal)) >> 32) as u32
    }
}
