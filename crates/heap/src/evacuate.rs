//! Choosing the pages to empty. The VM does the moving, since only it knows what an object needs.
//!
//! Chosen pages get no allocation until they are next swept, so copies that are allocated as usual land elsewhere.

use crate::page::{Page, PageUse};
use crate::{Address, Heap, PAGE_BYTES, POOL_COUNT};
use std::num::NonZeroU32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evacuation {
    /// Pages with enough free slots to be worth emptying.
    Sparse,
    Everything,
}

/// Pages that are emptied in one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Group(NonZeroU32);

impl Group {
    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

fn free_bytes_if_sparse(page: &Page, least_free_percent: u32) -> usize {
    let free = if page.usage == PageUse::Slots { page.slots - page.old } else { 0 };
    if free * 100 >= page.slots * least_free_percent { (free * page.slot_bytes) as usize } else { 0 }
}

impl Heap {
    /// After a major collection: whether half-empty pages hold much more room than allocation will soon use.
    pub fn is_fragmented(&self) -> bool {
        let own = (0..self.page_count()).filter(|&index| !self.inherited.has(index));
        let room: usize = own.map(|index| free_bytes_if_sparse(self.arena.page(index), 50)).sum();
        room > 2 * self.budget.bytes_soon_needed(self.old_bytes)
    }

    /// After a sweep: chooses pages, and returns them in groups that have about so many slots in use.
    pub fn choose_pages(&mut self, evacuation: Evacuation, slots_in_group: u32) -> Vec<Vec<u32>> {
        let mut room = [0; POOL_COUNT];
        for page in (0..self.page_count()).map(|index| self.arena.page(index)) {
            room[page.pool.index()] += free_bytes_if_sparse(page, 10);
        }
        let (mut groups, mut slots) = (Vec::<Vec<u32>>::new(), slots_in_group);
        for index in 0..self.page_count() {
            let page = self.arena.page_mut(index);
            let is_sparse = free_bytes_if_sparse(page, 10) > 0 && !self.inherited.has(index);
            let frees_a_page = room[page.pool.index()] >= PAGE_BYTES && is_sparse;
            if page.usage != PageUse::Slots || !(frees_a_page || evacuation == Evacuation::Everything) {
                continue;
            }
            if slots >= slots_in_group {
                groups.push(Vec::new());
                slots = 0;
            }
            // Copying a large slot is the work of several small ones.
            slots += page.old * page.slot_bytes.div_ceil(256);
            page.group = NonZeroU32::new(groups.len() as u32).map(Group);
            groups.last_mut().expect("one has been added").push(index);
        }
        for pool in &mut self.pools {
            pool.roomy.retain(|&index| self.arena.page(index).group.is_none());
            pool.tight.retain(|&index| self.arena.page(index).group.is_none());
        }
        groups
    }

    pub fn group_of(&self, inside: Address) -> Option<Group> {
        self.arena.page(self.arena.index_of(inside)?).group
    }

    /// Between [`Heap::condemn`] and the sweep: condemns a slot whose contents have moved.
    pub fn vacate(&mut self, inside: Address) {
        if let Some(index) = self.arena.owner_of(inside) {
            self.arena.reached(index).clear(self.arena.page(index).slot_at(inside));
        }
    }
}
