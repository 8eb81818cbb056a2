//! What is in the heap.

use crate::{Address, Collection, Heap, POOL_COUNT, Space};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PoolCensus {
    pub pages: u64,
    pub slots: u64,
    /// Those that had survived when the last collection ended.
    pub old_slots: u64,
}

impl Heap {
    /// One past the last page that has ever been used.
    pub fn page_count(&self) -> u32 {
        self.arena.frontier()
    }

    /// By the pools' indices, for those of objects.
    pub fn census(&self) -> [PoolCensus; POOL_COUNT] {
        let mut pools = [PoolCensus::default(); POOL_COUNT];
        let pages = (0..self.page_count()).map(|index| self.arena.page(index));
        for page in pages.filter(|page| page.space() == Space::Objects) {
            let pool = &mut pools[page.pool.index()];
            pool.pages += 1;
            pool.slots += u64::from(page.slots);
            pool.old_slots += u64::from(page.old);
        }
        pools
    }

    fn objects_where(&self, index: u32, accept: impl Fn(u32) -> bool) -> impl Iterator<Item = Address> {
        let (page, start) = (self.arena.page(index), self.arena.start_of(index));
        let slots = 0..if page.space() == Space::Objects { page.slots } else { 0 };
        slots.filter(move |&slot| accept(slot)).map(move |slot| start + (slot * page.slot_bytes) as usize)
    }

    /// Every object that has not been found dead, and the slots that runs have yet to give.
    pub fn objects_in_use(&self) -> impl Iterator<Item = Address> {
        let in_page = move |index| self.objects_where(index, move |slot| self.arena.is_in_use(index, slot));
        (0..self.page_count()).flat_map(in_page)
    }

    /// The objects in one page that are old and not condemned.
    pub fn survivors_in(&self, index: u32) -> impl Iterator<Item = Address> {
        self.objects_where(index, move |slot| self.arena.has_survived(index, slot))
    }

    pub fn marked_objects(&self, collection: Collection) -> impl Iterator<Item = Address> {
        let in_page = move |index| self.objects_where(index, move |slot| self.arena.bits(collection, index).has(slot));
        (0..self.page_count()).flat_map(in_page)
    }
}
