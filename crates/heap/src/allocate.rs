//! Finding runs of free slots, and pages for large buffers.

use crate::{Address, Cursors, Heap, LARGEST_SLOT, PAGE_BYTES, Pool, Space};
use std::ops::Range;

#[derive(Default)]
pub(crate) struct PoolPages {
    /// The page that its latest run is in.
    current: Option<u32>,
    /// At least half free.
    pub roomy: Vec<u32>,
    /// Fuller pages: their short runs make allocation dear, so they only stave off growth.
    pub tight: Vec<u32>,
    /// In its runs since the last collection.
    handed_bytes: usize,
    /// For how many more collections it counts as one that fills pages.
    busy_for: u8,
}

/// A pool's first run after a collection. Each later one doubles what it has had, so that the budget is spent on
/// what is used, however many pools are.
const FIRST_RUN_BYTES: usize = 1024;
/// A pool that takes less between collections, this many times over, gives back the unused end of its home page.
const QUIET_BYTES: usize = PAGE_BYTES / 4;
const BUSY_COLLECTIONS: u8 = 16;

impl Heap {
    /// At least one slot and at most so many, unless memory has run out.
    #[inline]
    pub fn take_run(&mut self, pool: Pool, most_slots: u32) -> Option<Range<Address>> {
        loop {
            if let Some(index) = self.pools[pool.index()].current {
                let page = self.arena.page(index);
                let unseen = page.handed_out..page.slots;
                let run = match page.old {
                    0 => Some(unseen).filter(|run| !run.is_empty()),
                    _ => self.arena.old(index).clear_run(unseen),
                };
                if let Some(run) = run {
                    return Some(self.hand_out(index, pool, run, most_slots));
                }
            }
            let index = self.next_page(pool)?;
            self.pools[pool.index()].current = Some(index);
            self.add_young_page(index);
        }
    }

    #[inline]
    fn hand_out(&mut self, index: u32, pool: Pool, run: Range<u32>, most_slots: u32) -> Range<Address> {
        let handed_bytes = &mut self.pools[pool.index()].handed_bytes;
        let mut slots = (run.len() as u32).min(most_slots).min(self.budget.most_run_slots());
        if *handed_bytes < PAGE_BYTES {
            slots = slots.min((FIRST_RUN_BYTES.max(*handed_bytes) as u32).div_ceil(pool.slot_bytes() as u32));
        }
        self.arena.page_mut(index).handed_out = run.start + slots;
        let bytes = slots as usize * pool.slot_bytes();
        *handed_bytes += bytes;
        self.budget.spend(bytes);
        let start = self.arena.start_of(index) + run.start as usize * pool.slot_bytes();
        start..start + bytes
    }

    /// Takes back the unused end of the pool's latest run, so that `handed_out` covers only real allocations.
    pub fn return_run(&mut self, pool: Pool, unused: Range<Address>) {
        if let Some(index) = self.pools[pool.index()].current {
            self.arena.page_mut(index).handed_out -= (unused.len() / pool.slot_bytes()) as u32;
        }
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

    /// What comes to be old in a page that is still to be swept must not be taken for condemned.
    fn add_young_page(&mut self, index: u32) {
        self.young_pages.push(index);
        if index < self.arena.unswept {
            let slots = self.arena.page(index).slots;
            self.arena.reached(index).combine(self.arena.old(index), slots, |reached, old| reached | !old);
        }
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
        let pages = u32::try_from(bytes.div_ceil(PAGE_BYTES)).ok()?;
        let index = self.arena.take(pages)?;
        self.arena.page_mut(index).format_large(pages);
        self.add_young_page(index);
        self.budget.spend(pages as usize * PAGE_BYTES);
        Some((self.arena.start_of(index), pages as usize * PAGE_BYTES))
    }

    /// Once every run has been returned and marking is complete.
    pub(crate) fn leave_pages(&mut self) {
        for (pool, pages) in Pool::all().zip(&mut self.pools) {
            pages.current = None;
            if std::mem::take(&mut pages.handed_bytes) > QUIET_BYTES {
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
