//! Finding runs of free slots, and pages for large buffers.

use crate::{Address, Budget, Cursors, Heap, LARGEST_SLOT, Nursery, PAGE_BYTES, Pool, Space};
use std::ops::Range;

#[derive(Default)]
pub(crate) struct PoolPages {
    /// At least half free.
    pub roomy: Vec<u32>,
    /// Fuller pages: their short runs make allocation dear, so they only stave off growth.
    pub tight: Vec<u32>,
    /// For how many more collections it counts as one that fills pages.
    busy_for: u8,
}

/// A pool that takes less between collections, this many times over, gives back the unused end of its home page.
const QUIET_BYTES: usize = PAGE_BYTES / 4;
const BUSY_COLLECTIONS: u8 = 16;

impl Heap {
    /// At least one slot and at most so many, unless memory has run out.
    #[inline]
    pub fn take_run(&mut self, pool: Pool, most_slots: u32) -> Option<Range<Address>> {
        loop {
            if let Some(run) = self.nursery.take_run(pool, most_slots, &mut self.budget) {
                return Some(run);
            }
            let index = self.next_page(pool)?;
            self.nursery.begin_page(pool, index);
        }
    }

    /// See [`Nursery::return_run`].
    pub fn return_run(&mut self, pool: Pool, unused: Range<Address>) {
        self.nursery.return_run(pool, unused);
    }

    pub fn new_nursery(&self) -> Nursery {
        Nursery::new(self.tables())
    }

    /// Gives it a page for the pool, unless memory has run out.
    pub fn lend_page(&mut self, nursery: &mut Nursery, pool: Pool) -> Option<()> {
        nursery.begin_page(pool, self.next_page(pool)?);
        nursery.borrowed += 1;
        self.lent_pages += 1;
        Some(())
    }

    /// How many pages of slots all nurseries have.
    pub fn lent_pages(&self) -> usize {
        self.lent_pages
    }

    /// Takes all of its pages, for a collection of the whole heap. Its runs must have been returned.
    pub fn recall(&mut self, nursery: &mut Nursery) {
        self.take_back_spares(nursery);
        self.lent_pages -= std::mem::take(&mut nursery.borrowed);
        if !nursery.young_pages.is_empty() {
            self.nursery.young_pages.append(&mut nursery.young_pages);
            for (ours, theirs) in self.nursery.pools.iter_mut().zip(&mut nursery.pools) {
                ours.handed_bytes += std::mem::take(theirs).handed_bytes;
            }
        }
    }

    pub fn take_back_spares(&mut self, nursery: &mut Nursery) {
        nursery.borrowed -= nursery.spare_pages.len();
        self.lent_pages -= nursery.spare_pages.len();
        nursery.spare_pages.drain(..).for_each(|index| self.arena.give_back(index));
    }

    fn next_page(&mut self, pool: Pool) -> Option<u32> {
        let pages = &mut self.pools[pool.index()];
        if let Some(index) = pages.roomy.pop() {
            return Some(index);
        }
        if !pages.tight.is_empty() && !self.arena.has_resident_free_page() {
            return pages.tight.pop();
        }
        let index = self.arena.take_home(pool).or_else(|| self.arena.take(1))?;
        self.arena.page_mut(index).format_slots(pool);
        Some(index)
    }

    /// A slot, unless memory has run out. What the cursors have left goes back by [`Heap::return_runs`].
    pub fn allocate(&mut self, cursors: &Cursors, pool: Pool) -> Option<Address> {
        cursors.bump(pool, pool.slot_bytes()).or_else(|| {
            cursors.replace(pool, self.take_run(pool, u32::MAX)?);
            cursors.bump(pool, pool.slot_bytes())
        })
    }

    pub fn return_runs(&mut self, cursors: &Cursors) {
        Pool::all().for_each(|pool| self.return_run(pool, cursors.replace(pool, 0..0)));
    }

    /// A buffer of at least `bytes`, and its real size. Its contents are arbitrary.
    pub fn allocate_buffer(&mut self, cursors: &Cursors, bytes: usize) -> Option<(Address, usize)> {
        if bytes > LARGEST_SLOT {
            return self.allocate_large(bytes);
        }
        let pool = Pool::fitting(Space::Buffers, bytes);
        Some((self.allocate(cursors, pool)?, pool.slot_bytes()))
    }

    /// A buffer with pages of its own, and its real size, unless the address space is used up.
    pub fn allocate_large(&mut self, bytes: usize) -> Option<(Address, usize)> {
        let (index, bytes) = self.take_large(bytes)?;
        self.nursery.add_young_page(index);
        self.budget.spend(bytes);
        Some((self.arena.start_of(index), bytes))
    }

    /// [`Heap::allocate_large`] for another nursery.
    pub fn lend_large(&mut self, nursery: &mut Nursery, budget: &mut Budget, bytes: usize) -> Option<(Address, usize)> {
        let (index, bytes) = self.take_large(bytes)?;
        nursery.add_young_page(index);
        budget.spend(bytes);
        Some((self.arena.start_of(index), bytes))
    }

    fn take_large(&mut self, bytes: usize) -> Option<(u32, usize)> {
        let pages = u32::try_from(bytes.div_ceil(PAGE_BYTES)).ok()?;
        let index = self.arena.take(pages)?;
        self.arena.page_mut(index).format_large(pages);
        Some((index, pages as usize * PAGE_BYTES))
    }

    /// Once every run has been returned and marking is complete.
    pub(crate) fn leave_pages(&mut self) {
        for ((pool, pages), filling) in Pool::all().zip(&mut self.pools).zip(&mut self.nursery.pools) {
            if std::mem::take(filling).handed_bytes > QUIET_BYTES {
                pages.busy_for = BUSY_COLLECTIONS;
            } else if pages.busy_for > 0 {
                pages.busy_for -= 1;
                if pages.busy_for == 0 {
                    self.arena.trim_home(pool);
                }
            }
        }
    }
}
