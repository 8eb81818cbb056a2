//! Choosing the pages to empty. The VM does the moving, since only it knows what an object needs.
//!
//! After a major collection: [`Heap::begin_evacuation`]; copies made by ordinary allocation, which avoids
//! the chosen pages; [`Heap::end_evacuation`]; then a second major collection, which frees what was left behind.

use crate::page::{Page, PageUse};
use crate::pool::POOL_COUNT;
use crate::{Address, Cursors, Heap, PAGE_BYTES, Space};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evacuation {
    /// Pages with enough free slots to be worth emptying.
    Sparse,
    Everything,
}

/// What allocation had counted before the copies, which are not new objects.
pub struct Counts([u64; POOL_COUNT], Option<Box<crate::sample::Sampler>>);

fn free_bytes_if_sparse(page: &Page, least_free_percent: u32) -> usize {
    let free = if page.usage == PageUse::Slots { page.slots - page.marked } else { 0 };
    if free * 100 >= page.slots * least_free_percent { (free * page.slot_bytes) as usize } else { 0 }
}

impl Heap {
    /// After a major collection: whether half-empty pages hold much more room than allocation will soon use.
    pub fn is_fragmented(&self) -> bool {
        let room: usize =
            (0..self.arena.frontier()).map(|index| free_bytes_if_sparse(self.arena.page(index), 50)).sum();
        room > 2 * self.bytes_soon_needed()
    }

    pub fn begin_evacuation(&mut self, evacuation: Evacuation) -> Counts {
        let mut room = [0; POOL_COUNT];
        for page in (0..self.arena.frontier()).map(|index| self.arena.page(index)) {
            room[page.pool.index()] += free_bytes_if_sparse(page, 10);
        }
        for index in 0..self.arena.frontier() {
            let page = self.arena.page_mut(index);
            let frees_a_page = room[page.pool.index()] >= PAGE_BYTES && free_bytes_if_sparse(page, 10) > 0;
            page.is_evacuating = page.usage == PageUse::Slots && (frees_a_page || evacuation == Evacuation::Everything);
        }
        for pool in &mut self.pools {
            pool.roomy.retain(|&index| !self.arena.page(index).is_evacuating);
            pool.tight.retain(|&index| !self.arena.page(index).is_evacuating);
        }
        Counts(self.slots_in_runs, self.sampler.take())
    }

    pub fn end_evacuation(&mut self, cursors: &Cursors, before: Counts) {
        self.stop_allocation(cursors);
        (self.slots_in_runs, self.sampler) = (before.0, before.1);
        (0..self.arena.frontier()).for_each(|index| self.arena.page_mut(index).is_evacuating = false);
    }

    pub fn is_evacuating(&self, inside: Address) -> bool {
        self.arena.index_of(inside).is_some_and(|index| self.arena.page(index).is_evacuating)
    }

    /// One past the last page that has ever been used.
    pub fn page_count(&self) -> u32 {
        self.arena.frontier()
    }

    pub fn marked_objects_in(&self, index: u32) -> impl Iterator<Item = Address> {
        let (page, start) = (self.arena.page(index), self.arena.start_of(index));
        let holds_objects = page.usage == PageUse::Slots && page.pool.space() == Space::Objects;
        (0..if holds_objects { page.slots } else { 0 })
            .filter(|&slot| page.is_marked(slot))
            .map(move |slot| start + (slot * page.slot_bytes) as usize)
    }

    /// Gives the memory of every free page, and what `malloc` has spare, back to the system.
    pub fn release_free_pages(&mut self) {
        self.arena.release_free_pages(0);
        self.mark_stack = Vec::new();
        // SAFETY: this only hands back memory that has been freed.
        #[cfg(target_env = "gnu")]
        unsafe {
            libc::malloc_trim(0)
        };
    }
}
