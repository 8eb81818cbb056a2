//! The pages that one thread at a time allocates in. It bumps through them, and marks in them, without the heap's help.
//!
//! Invariant: every slot that is in use and not old is in the young pages of one nursery. To collect it alone, nothing
//! but its own user may refer to those slots.

use crate::mark::Untraced;
use crate::page::PageUse;
use crate::{Address, Budget, Collection, Marker, PAGE_BYTES, POOL_COUNT, Pool, Slot, Tables};
use std::ops::Range;
use std::sync::Arc;

/// A pool's first run after a collection. Each later one doubles what it has had, so that the budget is spent on
/// what is used, however many pools are.
const FIRST_RUN_BYTES: usize = 1024;

#[derive(Clone, Copy, Default)]
pub(crate) struct Filling {
    /// The page that the pool's latest run is in.
    page: Option<u32>,
    /// In its runs since the last collection.
    pub handed_bytes: usize,
}

pub struct Nursery {
    tables: Arc<Tables>,
    pub(crate) pools: [Filling; POOL_COUNT],
    /// Allocated from since the last collection: all that a minor one has to look at.
    pub(crate) young_pages: Vec<u32>,
    /// Those in which nothing survived. They are still in its processor's cache, and taking them again needs no lock.
    pub(crate) spare_pages: Vec<u32>,
    /// How many pages of slots the heap counts as lent to it.
    pub(crate) borrowed: usize,
    untraced: Untraced,
}

impl Nursery {
    pub(crate) fn new(tables: Arc<Tables>) -> Self {
        let (pools, untraced) = ([Filling::default(); POOL_COUNT], Untraced::default());
        Self { tables, pools, young_pages: Vec::new(), spare_pages: Vec::new(), borrowed: 0, untraced }
    }

    pub fn borrowed_pages(&self) -> usize {
        self.borrowed
    }

    /// At least one slot and at most so many, unless it needs another page from [`crate::Heap::lend_page`].
    #[inline]
    pub fn take_run(&mut self, pool: Pool, most_slots: u32, budget: &mut Budget) -> Option<Range<Address>> {
        loop {
            if let Some(index) = self.pools[pool.index()].page {
                let page = self.tables.page(index);
                let unseen = page.handed_out..page.slots;
                let run = match page.old {
                    0 => Some(unseen).filter(|run| !run.is_empty()),
                    _ => self.tables.old(index).clear_run(unseen),
                };
                if let Some(run) = run {
                    let run = self.hand_out(index, pool, run, most_slots.min(budget.most_run_slots()));
                    budget.spend(run.len());
                    return Some(run);
                }
            }
            let index = self.spare_pages.pop()?;
            // SAFETY: a spare page is this nursery's.
            unsafe { self.tables.page_mut(index) }.format_slots(pool);
            self.begin_page(pool, index);
        }
    }

    #[inline]
    fn hand_out(&mut self, index: u32, pool: Pool, run: Range<u32>, most_slots: u32) -> Range<Address> {
        let handed_bytes = &mut self.pools[pool.index()].handed_bytes;
        let mut slots = (run.len() as u32).min(most_slots);
        if *handed_bytes < PAGE_BYTES {
            slots = slots.min((FIRST_RUN_BYTES.max(*handed_bytes) as u32).div_ceil(pool.slot_bytes() as u32));
        }
        // SAFETY: a pool's page is this nursery's.
        unsafe { self.tables.page_mut(index) }.handed_out = run.start + slots;
        let bytes = slots as usize * pool.slot_bytes();
        *handed_bytes += bytes;
        let start = self.tables.start_of(index) + run.start as usize * pool.slot_bytes();
        start..start + bytes
    }

    /// Takes back the unused end of the pool's latest run, so that `handed_out` covers only real allocations.
    pub fn return_run(&mut self, pool: Pool, unused: Range<Address>) {
        if let Some(index) = self.pools[pool.index()].page {
            // SAFETY: as in `hand_out`.
            unsafe { self.tables.page_mut(index) }.handed_out -= (unused.len() / pool.slot_bytes()) as u32;
        }
    }

    pub(crate) fn begin_page(&mut self, pool: Pool, index: u32) {
        self.pools[pool.index()].page = Some(index);
        self.add_young_page(index);
    }

    /// What comes to be old in a page that is still to be swept must not be taken for condemned.
    pub(crate) fn add_young_page(&mut self, index: u32) {
        self.young_pages.push(index);
        if index < self.tables.unswept() {
            self.tables.reached(index).set_all_but(self.tables.old(index), self.tables.page(index).slots);
        }
    }

    /// For a minor marking that meets no young slot of another nursery.
    pub fn marker(&mut self) -> Marker<'_> {
        Marker::new(&self.tables, Collection::Minor, &mut self.untraced)
    }

    /// Gives [`Tables::resolve`] for its own pages alone. It reads nothing of those that others may be changing.
    pub fn young_slots(&self) -> impl Fn(Address) -> Option<Slot> + use<> {
        let (tables, mut pages) = (self.tables.clone(), self.young_pages.clone());
        pages.sort_unstable();
        move |address| {
            let index = tables.index_of(address)?;
            let first = *pages[..pages.partition_point(|&page| page <= index)].last()?;
            let page = tables.page(first);
            let is_own = first == index || page.usage == PageUse::Large && index - first < page.span;
            is_own.then(|| tables.resolve(address))?
        }
    }
}
