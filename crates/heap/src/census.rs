//! What is in the heap between collections.

use crate::page::PageUse;
use crate::{Address, Cursors, Heap, Pool, Space};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PoolStatistics {
    pub slot_bytes: u64,
    pub pages: u64,
    pub slots: u64,
    /// Holding an object that has not been found dead.
    pub slots_in_use: u64,
    pub total_allocated: u64,
}

impl Heap {
    fn object_pages(&self) -> impl Iterator<Item = u32> {
        (0..self.arena.frontier()).filter(|&index| {
            let page = self.arena.page(index);
            page.usage == PageUse::Slots && page.pool.space() == Space::Objects
        })
    }

    fn allocated_from(&self, cursors: &Cursors, pool: Pool) -> u64 {
        self.slots_in_runs[pool.index()] - (cursors.of(pool).rest().len() / pool.slot_bytes()) as u64
    }

    /// Objects and buffers alike.
    pub fn marked_slots(&self) -> u64 {
        (0..self.arena.frontier()).map(|index| u64::from(self.arena.page(index).marked)).sum()
    }

    /// Counted from the cursors' movement.
    pub fn total_allocated_objects(&self, cursors: &Cursors) -> u64 {
        Pool::all().filter(|pool| pool.space() == Space::Objects).map(|pool| self.allocated_from(cursors, pool)).sum()
    }

    /// The pools of objects, from the smallest slot up.
    pub fn pool_statistics(&self, cursors: &Cursors) -> Vec<PoolStatistics> {
        let blank = |pool: Pool| {
            let total_allocated = self.allocated_from(cursors, pool);
            let slots_in_use = total_allocated - self.slots_at_collection[pool.index()];
            PoolStatistics { slot_bytes: pool.slot_bytes() as u64, slots_in_use, total_allocated, ..Default::default() }
        };
        let mut pools: Vec<PoolStatistics> = Pool::all().map(blank).collect();
        for page in self.object_pages().map(|index| self.arena.page(index)) {
            let pool = &mut pools[page.pool.index()];
            pool.pages += 1;
            pool.slots += u64::from(page.slots);
            pool.slots_in_use += u64::from(page.marked);
        }
        Pool::all()
            .zip(pools)
            .filter(|(pool, _)| pool.space() == Space::Objects)
            .map(|(_, statistics)| statistics)
            .collect()
    }

    /// Every object that has not been found dead.
    pub fn objects_in_use(&self, cursors: &Cursors) -> impl Iterator<Item = Address> {
        self.object_pages().flat_map(move |index| {
            let (page, start) = (self.arena.page(index), self.arena.start_of(index));
            let unused = cursors.of(page.pool).rest();
            let slots = (0..page.slots).filter(|&slot| slot < page.handed_out || page.is_marked(slot));
            slots.map(move |slot| start + (slot * page.slot_bytes) as usize).filter(move |slot| !unused.contains(slot))
        })
    }
}
