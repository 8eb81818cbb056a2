//! Bump allocation through runs of free slots.

use crate::pool::POOL_COUNT;
use crate::{Address, Heap, LARGEST_SLOT, PAGE_BYTES, Pool, Space};
use std::cell::Cell;
use std::ops::Range;

/// A run is a whole number of slots, so it has room exactly when `next != limit`.
#[derive(Clone, Debug, Default)]
#[repr(C)]
pub struct Cursor {
    pub next: Cell<Address>,
    pub limit: Cell<Address>,
}

impl Cursor {
    /// The slots that it has yet to give.
    #[inline(always)]
    pub(crate) fn rest(&self) -> Range<Address> {
        self.next.get()..self.limit.get()
    }

    fn set(&self, run: Range<Address>) {
        self.next.set(run.start);
        self.limit.set(run.end);
    }
}

/// Each pool's current run. A heap has one set, which stays with whoever is allocating from it.
#[derive(Clone)]
#[repr(transparent)]
pub struct Cursors([Cursor; POOL_COUNT]);

impl Default for Cursors {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Cursor::default()))
    }
}

impl Cursors {
    #[inline(always)]
    pub(crate) fn of(&self, pool: Pool) -> &Cursor {
        // SAFETY: a `Pool` is only ever made from an index below `POOL_COUNT`.
        unsafe { self.0.get_unchecked(pool.index()) }
    }

    /// Takes a slot from the pool's current run. `slot_bytes` must be the pool's.
    #[inline(always)]
    pub fn bump(&self, pool: Pool, slot_bytes: usize) -> Option<Address> {
        debug_assert_eq!(slot_bytes, pool.slot_bytes());
        let cursor = self.of(pool);
        let slot = cursor.next.get();
        if slot == cursor.limit.get() {
            return None;
        }
        cursor.next.set(slot + slot_bytes);
        Some(slot)
    }

    /// Whether the slot after the one that the pool gave last is free too.
    #[inline(always)]
    pub fn has_next(&self, pool: Pool) -> bool {
        !self.of(pool).rest().is_empty()
    }

    /// The slot that the pool will give next, if its run has one.
    pub fn next_slot(&self, pool: Pool) -> Address {
        self.of(pool).next.get()
    }
}

#[derive(Default)]
pub(crate) struct PoolPages {
    /// The page that the cursor is in.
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

/// Under stress, runs are short so that the budget is noticed soon after it is spent.
const STRESS_RUN_SLOTS: u32 = 16;

impl Heap {
    /// Gives the pool's spent cursor a new run. Returns false if memory has run out.
    pub fn refill(&mut self, cursors: &Cursors, pool: Pool) -> bool {
        loop {
            if let Some(index) = self.pools[pool.index()].current {
                let start = self.arena.start_of(index);
                let page = self.arena.page_mut(index);
                if let Some(mut run) = page.free_run(page.handed_out) {
                    let handed_bytes = &mut self.pools[pool.index()].handed_bytes;
                    if *handed_bytes < PAGE_BYTES {
                        let slots = FIRST_RUN_BYTES.max(*handed_bytes).div_ceil(pool.slot_bytes());
                        run.end = run.end.min(run.start + slots as u32);
                    }
                    if self.stress || self.single_slot_runs {
                        run.end = run.end.min(run.start + if self.single_slot_runs { 1 } else { STRESS_RUN_SLOTS });
                    }
                    if let Some(sampler) = &mut self.sampler {
                        let (slots, weight) = sampler.cut_run(pool, run.len() as u32);
                        (run.end, self.sample) = (run.start + slots, weight);
                    }
                    page.handed_out = run.end;
                    *handed_bytes += run.len() * pool.slot_bytes();
                    let at = |slot: u32| start + slot as usize * pool.slot_bytes();
                    cursors.of(pool).set(at(run.start)..at(run.end));
                    self.young_bytes += run.len() * pool.slot_bytes();
                    self.slots_in_runs[pool.index()] += run.len() as u64;
                    return true;
                }
            }
            let Some(index) = self.next_page(pool) else { return false };
            self.pools[pool.index()].current = Some(index);
            self.young_pages.push(index);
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

    /// A slot, unless memory has run out.
    pub fn allocate(&mut self, cursors: &Cursors, pool: Pool) -> Option<Address> {
        let size = pool.slot_bytes();
        cursors.bump(pool, size).or_else(|| self.refill(cursors, pool).then(|| cursors.bump(pool, size))?)
    }

    /// A buffer of at least `bytes`, and its real size. Its contents are arbitrary.
    pub fn allocate_buffer(&mut self, cursors: &Cursors, bytes: usize) -> Option<(Address, usize)> {
        // Some of what is in use may be garbage, which only the next collection can tell.
        let is_too_much = |heap: &Self| {
            bytes > heap.most_bytes || heap.arena.pages_in_use() * PAGE_BYTES + bytes > heap.most_bytes / 2 * 3
        };
        if bytes > LARGEST_SLOT && is_too_much(self) {
            self.young_bytes = self.young_bytes.max(self.young_budget);
            self.old_budget = 0;
            return None;
        }
        self.allocate_buffer_past_limit(cursors, bytes)
    }

    /// Like [`Heap::allocate_buffer`], but fails only if the address space is used up.
    pub fn allocate_buffer_past_limit(&mut self, cursors: &Cursors, bytes: usize) -> Option<(Address, usize)> {
        if bytes <= LARGEST_SLOT {
            let pool = Pool::fitting(Space::Buffers, bytes);
            return Some((self.allocate(cursors, pool)?, pool.slot_bytes()));
        }
        let pages = u32::try_from(bytes.div_ceil(PAGE_BYTES)).ok()?;
        let index = self.arena.take(pages)?;
        self.arena.page_mut(index).format_large(pages);
        self.young_pages.push(index);
        let size = pages as usize * PAGE_BYTES;
        self.young_bytes += size;
        self.sample = self.sampler.is_some().then_some(std::num::NonZeroU32::MIN);
        Some((self.arena.start_of(index), size))
    }

    /// Counts memory that an object holds outside the heap against the budget.
    pub fn note_outside_bytes(&mut self, bytes: usize) {
        self.young_bytes += bytes;
    }

    /// Makes every allocation come to [`Heap::refill`], or stops that.
    pub fn set_single_slot_runs(&mut self, cursors: &Cursors, on: bool) {
        self.single_slot_runs = on;
        Pool::all().for_each(|pool| self.end_run(cursors, pool));
    }

    /// Takes back the unused part of the pool's run, so that `handed_out` covers only real allocations.
    pub(crate) fn end_run(&mut self, cursors: &Cursors, pool: Pool) {
        let unused = cursors.of(pool).rest().len() / pool.slot_bytes();
        cursors.of(pool).set(0..0);
        if let Some(index) = self.pools[pool.index()].current {
            self.arena.page_mut(index).handed_out -= unused as u32;
            self.slots_in_runs[pool.index()] -= unused as u64;
            if let Some(sampler) = &mut self.sampler {
                sampler.take_back(pool, unused as u32);
            }
        }
    }

    /// Once marking is complete.
    pub(crate) fn trim_quiet_pools(&mut self) {
        for (pool, pages) in Pool::all().zip(&mut self.pools) {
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

    /// Ends every pool's run, and leaves its page.
    pub fn stop_allocation(&mut self, cursors: &Cursors) {
        for pool in Pool::all() {
            self.end_run(cursors, pool);
            self.pools[pool.index()].current = None;
        }
    }
}
