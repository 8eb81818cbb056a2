//! Freeing what marking has not met, and giving memory back.
//!
//! A minor marking ends with [`Heap::file_young_pages`]. A major one ends with [`Heap::condemn`], and then
//! [`Heap::sweep`] until that is done. Allocation and minor collections can go on meanwhile.

use crate::page::PageUse;
use crate::tables::HOME_PAGES;
use crate::{Heap, Nursery, PAGE_BYTES, Slice, Space};

/// In steps of a [`Slice`].
const SWEEP_COST: usize = 16;
const RELEASE_COST: usize = 128;
const MOST_PAGES_RELEASED_AT_ONCE: u32 = 32;

impl Heap {
    /// Frees the young slots that are not marked, and returns the bytes of the rest. Every run must have been returned.
    pub fn file_young_pages(&mut self) -> usize {
        self.leave_pages();
        let (mut pages, before) = (std::mem::take(&mut self.nursery.young_pages), self.old_bytes);
        for index in pages.drain(..).rev() {
            self.poison(index, self.arena.page(index).handed_out);
            self.arena.page_mut(index).handed_out = 0;
            self.file_page(index, !self.is_sweeping || index >= self.arena.unswept());
        }
        self.nursery.young_pages = pages;
        self.old_bytes - before
    }

    /// [`Heap::file_young_pages`] for a nursery that has been marked alone, between major collections.
    pub fn file_nursery(&mut self, nursery: &mut Nursery) -> usize {
        debug_assert_eq!(self.arena.unswept(), 0);
        self.take_back_spares(nursery);
        let before = self.old_bytes;
        nursery.pools.fill(Default::default());
        for index in nursery.young_pages.drain(..).rev() {
            self.poison(index, self.arena.page(index).handed_out);
            self.arena.page_mut(index).handed_out = 0;
            let page = self.arena.page(index);
            if page.usage == PageUse::Slots && index >= HOME_PAGES && self.arena.old(index).count(page.slots) == 0 {
                nursery.spare_pages.push(index);
            } else {
                self.file_page(index, true);
            }
        }
        self.lent_pages -= std::mem::replace(&mut nursery.borrowed, nursery.spare_pages.len());
        self.lent_pages += nursery.borrowed;
        self.old_bytes - before
    }

    /// Once a major marking is complete. The young slots that it has reached become old.
    pub fn condemn(&mut self) {
        for &index in &self.nursery.young_pages {
            let slots = self.arena.page(index).slots;
            self.arena.old(index).combine(self.arena.reached(index), slots, |old, reached| old | reached);
        }
        self.arena.set_unswept(self.arena.frontier());
    }

    /// Frees condemned slots, and returns whether all are. There must be no young pages.
    pub fn sweep(&mut self, slice: &Slice) -> bool {
        debug_assert!(self.nursery.young_pages.is_empty());
        if !std::mem::replace(&mut self.is_sweeping, true) {
            self.disinherit_if_orphaned();
            for pool in &mut self.pools {
                pool.roomy.clear();
                pool.tight.clear();
            }
        }
        while self.arena.unswept() > 0 && slice.spend(SWEEP_COST) {
            let index = self.arena.unswept() - 1;
            self.arena.set_unswept(index);
            let page = self.arena.page(index);
            if page.has_slots() {
                self.arena.old(index).combine(self.arena.reached(index), page.slots, |old, reached| old & reached);
                self.poison(index, page.slots);
                if page.group.is_some() {
                    self.arena.page_mut(index).group = None;
                }
                self.file_page(index, true);
            }
            self.arena.reached(index).clear_all();
        }
        self.is_sweeping = self.arena.unswept() > 0;
        !self.is_sweeping
    }

    /// Counts its old slots, and frees it or offers it to its pool.
    fn file_page(&mut self, index: u32, may_list: bool) {
        let page = self.arena.page(index);
        let (old, slots, pool) = (self.arena.old(index).count(page.slots), page.slots, page.pool);
        // Left unwritten if it is right already, so that a forked child keeps sharing the table.
        if old != page.old {
            self.old_bytes += old as usize * page.bytes_per_slot();
            self.old_bytes -= page.old as usize * page.bytes_per_slot();
            if page.space() == Space::Objects {
                self.old_objects = self.old_objects + u64::from(old) - u64::from(page.old);
            }
            self.arena.page_mut(index).old = old;
        }
        let may_list = !self.inherited.withholds(index, old, slots) && may_list;
        if old == 0 && index >= HOME_PAGES {
            self.arena.give_back(index);
        } else if may_list && (slots - old) * 2 >= slots {
            self.pools[pool.index()].roomy.push(index);
        } else if may_list && (slots - old) * 16 >= slots {
            self.pools[pool.index()].tight.push(index);
        }
    }

    /// Overwrites those of its first slots that are not old, so that a dangling reference is soon noticed.
    #[inline]
    fn poison(&self, index: u32, slots: u32) {
        let page = self.arena.page(index);
        if !self.poisons || page.usage != PageUse::Slots {
            return;
        }
        for slot in (0..slots).filter(|&slot| !self.arena.old(index).has(slot)) {
            let start = self.arena.start_of(index) + (slot * page.slot_bytes) as usize;
            // SAFETY: the slot is inside the arena, is at least this large, and holds nothing live.
            unsafe { std::ptr::write_bytes(start as *mut u8, 0xd8, page.slot_bytes.min(64) as usize) };
        }
    }

    /// Gives the system the memory of the free pages but for the lowest `kept_bytes`, and returns whether it has got to the end.
    pub fn release(&mut self, kept_bytes: usize, slice: &Slice) -> bool {
        let mut index = self.arena.after_free_pages(kept_bytes / PAGE_BYTES);
        while !slice.is_over() {
            let Some(released) = self.arena.release_run(index, MOST_PAGES_RELEASED_AT_ONCE) else { return true };
            slice.spend(released.len() * RELEASE_COST);
            index = released.end;
        }
        false
    }

    /// Between major collections: gives the system every free page, the marker's memory, and what `malloc` has spare.
    pub fn release_everything(&mut self) {
        self.release(0, &Slice::unlimited());
        self.abandon_marking();
        crate::gaps::trim();
    }
}
