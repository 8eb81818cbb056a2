//! The pages that a forked child shares with its parent.
//!
//! Writing one slot copies a whole page of the system's, so the gaps between the parent's objects cost more than new
//! memory does. The child allocates in such a page only if it is nearly empty, and does not compact it unasked.

use crate::Heap;
use crate::page::PageUse;
use std::os::unix::process::parent_id;

/// A page is nearly empty if at most one slot in so many is in use.
const SLOTS_PER_SURVIVOR: u32 = 8;

#[derive(Default)]
pub(crate) struct Inherited {
    /// One bit for each page. They are not in the table of pages, since that is shared too.
    pages: Vec<u64>,
    parent: u32,
}

impl Inherited {
    #[inline]
    pub fn has(&self, index: u32) -> bool {
        self.pages.get(index as usize / 64).is_some_and(|word| word >> (index % 64) & 1 != 0)
    }

    /// Whether a page in which so many slots are old is to be kept from allocation. If not, it is the child's from now on.
    #[inline]
    pub fn withholds(&mut self, index: u32, old: u32, slots: u32) -> bool {
        if self.has(index) && old * SLOTS_PER_SURVIVOR <= slots {
            self.pages[index as usize / 64] &= !(1 << (index % 64));
        }
        self.has(index)
    }
}

impl Heap {
    /// In a new child of the process with this id.
    pub fn inherit(&mut self, parent: u32) {
        let mut pages = vec![0; self.page_count().div_ceil(64) as usize];
        for index in (0..self.page_count()).filter(|&index| self.arena.page(index).usage == PageUse::Slots) {
            pages[index as usize / 64] |= u64::from(self.arena.page(index).old > 0) << (index % 64);
        }
        (self.inherited, self.budget.is_shared) = (Inherited { pages, parent }, true);
        for pages in &mut self.pools {
            for list in [&mut pages.roomy, &mut pages.tight] {
                list.retain(|&index| {
                    let page = self.arena.page(index);
                    !self.inherited.withholds(index, page.old, page.slots)
                });
            }
        }
        self.arena.keep_used_pages_small();
    }

    pub fn is_shared(&self) -> bool {
        self.budget.is_shared
    }

    /// A daemon shares nothing, and should not go without the gaps for ever.
    pub(crate) fn disinherit_if_orphaned(&mut self) {
        if self.is_shared() && parent_id() != self.inherited.parent {
            self.disinherit();
        }
    }

    /// Every page counts as the process's own, as from the next sweep.
    pub fn disinherit(&mut self) {
        (self.inherited, self.budget.is_shared) = Default::default();
    }
}
