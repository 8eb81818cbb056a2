//! Marking, and the budgets that decide when it happens.
//!
//! A collection is: [`Heap::stop_allocation`]; [`Heap::resolve`] for each conservative root, while the
//! old marks still say what is in use; [`Heap::start_marking`]; marking; [`Heap::finish_collection`].

use crate::arena::HOME_PAGES;
use crate::page::PageUse;
use crate::{Address, Heap, OutsideBytes, PAGE_BYTES, Space};
use std::ops::Range;

/// Small enough that a program whose objects die young keeps them in cache.
pub(crate) const LEAST_YOUNG_BUDGET: usize = 1 << 20;
/// What a small heap's grows to while collecting is costly.
const BUSY_YOUNG_BUDGET: usize = 4 << 20;
const MOST_YOUNG_BUDGET: usize = 32 << 20;
pub(crate) const LEAST_OLD_BUDGET: usize = 3 << 19;
const LEAST_STRESS_BUDGET: usize = 8 << 10;

/// Of the program's time.
const COSTLY_SHARE: f32 = 0.16;
/// Minor collections that take less are not worth any memory to make rarer.
const NOTICEABLE_SHARE: f32 = 0.04;

const PREFETCH_DISTANCE: usize = 8;
const MARK_STACK_KEPT: usize = 1 << 16;

#[inline(always)]
fn prefetch(_address: Address) {
    // SAFETY: a prefetch reads nothing, whatever the address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch(_address as *const i8, std::arch::x86_64::_MM_HINT_T0)
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collection {
    /// Keeps every mark, so it visits only what was allocated since the last collection.
    Minor,
    Major,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub start: Address,
    pub bytes: usize,
    pub space: Space,
}

/// Reports what an object refers to.
pub trait Tracer {
    fn trace(&mut self, object: Address, marker: &mut Marker<'_>);
}

pub struct Marker<'heap>(&'heap mut Heap);

impl Marker<'_> {
    /// Marks the object that starts at `object`, and queues it for tracing if it was unmarked.
    #[inline]
    pub fn mark(&mut self, object: Address) {
        let Some(index) = self.0.arena.index_of(object) else { return };
        let page = self.0.arena.page_mut(index);
        if page.mark(page.slot_at(object)) {
            self.0.mark_stack.push(object);
        }
    }

    /// Marks the buffer around `inside`.
    #[inline]
    pub fn mark_buffer(&mut self, inside: Address) {
        let Some(index) = self.0.arena.owner_of(inside) else { return };
        let page = self.0.arena.page_mut(index);
        page.mark(page.slot_at(inside));
    }

    #[inline]
    pub fn is_marked(&self, inside: Address) -> bool {
        self.0.is_marked(inside)
    }

    /// For any word: whether it is where a slot of this space starts that was in use when the collection began.
    pub fn was_in_use(&self, word: Address, space: Space) -> bool {
        self.0.was_in_use(word, space)
    }

    /// See [`Heap::take_dirty_cards`].
    pub fn take_dirty_cards(&mut self, range: Range<Address>) -> Vec<Range<Address>> {
        self.0.take_dirty_cards(range)
    }

    /// Keeps a long run of references for [`Marker::take_postponed`], so that they are not all queued at once.
    pub fn postpone(&mut self, references: Range<Address>) {
        self.0.postponed.push(references);
    }

    /// At most so many bytes of what has been postponed.
    pub fn take_postponed(&mut self, most: usize) -> Option<Range<Address>> {
        let Range { start, end } = self.0.postponed.pop()?;
        let cut = end.min(start + most);
        self.0.postponed.extend((cut < end).then_some(cut..end));
        Some(start..cut)
    }

    /// The next object that is marked but not yet traced.
    pub fn untraced(&self) -> Option<Address> {
        self.0.mark_stack.last().copied()
    }

    #[inline]
    pub fn drain(&mut self, tracer: &mut impl Tracer) {
        // Objects wait here for a few turns after their prefetch, so that tracing seldom stalls on memory.
        let (mut waiting, mut oldest, mut count) = ([0; PREFETCH_DISTANCE], 0, 0);
        loop {
            while count < PREFETCH_DISTANCE
                && let Some(object) = self.0.mark_stack.pop()
            {
                prefetch(object);
                waiting[(oldest + count) % PREFETCH_DISTANCE] = object;
                count += 1;
            }
            if count == 0 {
                return self.0.mark_stack.shrink_to(MARK_STACK_KEPT);
            }
            tracer.trace(waiting[oldest], self);
            (oldest, count) = ((oldest + 1) % PREFETCH_DISTANCE, count - 1);
        }
    }
}

impl Heap {
    /// Makes collections very frequent.
    pub fn set_stress(&mut self, stress: bool) {
        self.stress = stress;
        self.young_budget = if stress { LEAST_STRESS_BUDGET } else { LEAST_YOUNG_BUDGET };
    }

    /// Spaces minor collections out, when each has this many bytes of old objects to trace again.
    pub fn set_fixed_minor_work(&mut self, bytes: usize) {
        self.least_young_budget = (4 * bytes).clamp(LEAST_YOUNG_BUDGET, MOST_YOUNG_BUDGET);
    }

    /// For memory outside the heap that is given back just after a collection.
    pub fn recount_outside_bytes(&mut self) {
        self.old_outside_bytes = self.old_outside_bytes.min(OutsideBytes::total());
    }

    pub fn is_stressed(&self) -> bool {
        self.stress
    }

    /// After a major collection: whether more is alive than the limit allows.
    pub fn is_exhausted(&self) -> bool {
        self.held_bytes() > self.most_bytes
    }

    /// What has survived, and all that objects own outside the heap.
    fn held_bytes(&self) -> usize {
        self.statistics.old_bytes + OutsideBytes::total()
    }

    /// While nothing is collected: true when the pages in use pass the limit, and again for each sixteenth more,
    /// which leaves a program room to handle it.
    pub fn has_outgrown_limit(&mut self) -> bool {
        let pages = self.arena.pages_in_use();
        let has_outgrown = pages * PAGE_BYTES > self.most_bytes && pages > self.outgrown_at + self.outgrown_at / 16;
        if has_outgrown {
            self.outgrown_at = pages;
        }
        has_outgrown
    }

    /// Counts one pause, however many markings it took, and its `share` of the time since the last one ended.
    pub fn count_collection(&mut self, collection: Collection, share: f32) {
        self.latest_share = share;
        self.collecting_share += (share - self.collecting_share) / 16.0;
        match collection {
            Collection::Minor => self.statistics.minor_collections += 1,
            Collection::Major => self.statistics.major_collections += 1,
        }
    }

    #[inline]
    pub fn wants_collection(&self) -> bool {
        self.young_bytes + OutsideBytes::total().saturating_sub(self.old_outside_bytes) >= self.young_budget
    }

    /// `has_time` says that major collections have lately taken very little of it.
    pub fn due_collection(&self, has_time: bool) -> Collection {
        let stress_major = self.stress && (self.statistics.minor_collections / 8 > self.statistics.major_collections);
        let budget = if has_time { self.old_budget.min(self.early_old_budget) } else { self.old_budget };
        if stress_major || self.held_bytes() >= budget { Collection::Major } else { Collection::Minor }
    }

    /// The slot in use that contains `address`, if there is one. Any number may be passed.
    /// The answer is exact only between `stop_allocation` and the next allocation.
    #[inline]
    pub fn resolve(&self, address: Address) -> Option<Slot> {
        let index = self.arena.owner_of(address)?;
        let page = self.arena.page(index);
        let slot = page.slot_at(address);
        if page.usage == PageUse::Free || !(slot < page.handed_out || page.is_marked(slot)) {
            return None;
        }
        let bytes = page.bytes_per_slot();
        let space = if page.usage == PageUse::Large { Space::Buffers } else { page.pool.space() };
        Some(Slot { start: self.arena.start_of(index) + slot as usize * bytes, bytes, space })
    }

    /// Where the slot around `inside` starts.
    pub fn slot_start(&self, inside: Address) -> Option<Address> {
        self.resolve(inside).map(|slot| slot.start)
    }

    pub fn start_marking(&mut self, collection: Collection) {
        if collection == Collection::Major {
            self.keep_earlier_marks();
            for index in 0..self.arena.frontier() {
                self.arena.page_mut(index).clear_marks();
            }
        }
    }

    pub fn marker(&mut self) -> Marker<'_> {
        Marker(self)
    }

    #[inline]
    pub fn is_marked(&self, inside: Address) -> bool {
        self.arena.owner_of(inside).is_some_and(|index| {
            let page = self.arena.page(index);
            page.is_marked(page.slot_at(inside))
        })
    }

    pub fn marked_objects(&self) -> impl Iterator<Item = Address> {
        (0..self.arena.frontier()).flat_map(|index| self.marked_objects_in(index))
    }

    /// Overwrites the slots that have just died or been left, so that a dangling reference is soon noticed.
    pub fn poison_dead_slots(&mut self, collection: Collection) {
        let is_major = collection == Collection::Major;
        let pages = if is_major { (0..self.arena.frontier()).collect() } else { self.young_pages.clone() };
        for (index, page) in pages
            .into_iter()
            .map(|index| (index, self.arena.page(index)))
            .filter(|(_, page)| page.usage == PageUse::Slots)
        {
            for slot in (0..if is_major { page.slots } else { page.handed_out }).filter(|&slot| !page.is_marked(slot)) {
                let start = self.arena.start_of(index) + (slot * page.slot_bytes) as usize;
                // SAFETY: the slot is inside the arena, is at least this large, and holds nothing live.
                unsafe { std::ptr::write_bytes(start as *mut u8, 0xd8, page.slot_bytes.min(64) as usize) };
            }
        }
    }

    /// Makes every unmarked slot free.
    pub fn finish_collection(&mut self, collection: Collection) {
        self.forget_earlier_marks();
        let came_early = self.held_bytes() < self.old_budget;
        let mut pages = std::mem::take(&mut self.young_pages);
        if collection == Collection::Major {
            for pool in &mut self.pools {
                pool.roomy.clear();
                pool.tight.clear();
            }
            pages.clear();
            pages.extend(0..self.arena.frontier());
            (self.statistics.old_bytes, self.statistics.old_objects) = (0, 0);
        }
        self.slots_at_collection = self.slots_in_runs;
        let old_before = self.statistics.old_bytes;
        for index in pages.drain(..).rev() {
            self.file_page(index);
        }
        self.young_pages = pages;
        self.trim_quiet_pools();
        self.set_budgets(collection, self.statistics.old_bytes - old_before);
        if collection == Collection::Major {
            // After one that came early, the next is likely to as well.
            let unneeded = if came_early { self.old_budget.saturating_sub(self.early_old_budget) } else { 0 };
            // The minor collection that passes the budget does so by about as much as the last one promoted.
            let needed = self.bytes_soon_needed() + std::mem::take(&mut self.latest_promoted);
            self.arena.release_free_pages(needed.saturating_sub(unneeded) / PAGE_BYTES);
        } else {
            self.latest_promoted = self.statistics.old_bytes - old_before;
        }
    }

    fn file_page(&mut self, index: u32) {
        let page = self.arena.page_mut(index);
        if matches!(page.usage, PageUse::Free | PageUse::LargeTail) {
            return;
        }
        page.handed_out = 0;
        let promoted = page.marked - std::mem::replace(&mut page.counted, page.marked);
        self.statistics.old_bytes += promoted as usize * page.bytes_per_slot();
        if page.usage == PageUse::Slots && page.pool.space() == Space::Objects {
            self.statistics.old_objects += u64::from(promoted);
        }
        let free = page.slots - page.marked;
        if page.marked == 0 && index >= HOME_PAGES {
            self.arena.give_back(index);
        } else if free * 2 >= page.slots {
            self.pools[page.pool.index()].roomy.push(index);
        } else if free * 16 >= page.slots {
            self.pools[page.pool.index()].tight.push(index);
        }
    }

    fn set_budgets(&mut self, collection: Collection, promoted: usize) {
        let old = self.held_bytes();
        if collection == Collection::Major {
            self.old_budget = (old + LEAST_OLD_BUDGET.max(old * 3 / 4)).min(self.most_bytes.max(old + old / 16));
            self.early_old_budget = old + LEAST_OLD_BUDGET.max(old / 8);
        } else {
            // Survivors cost marking now and a major collection later: give them longer to die.
            let is_worth_growing = promoted * 16 > self.young_bytes && self.latest_share > NOTICEABLE_SHARE;
            let grown = if is_worth_growing { self.young_budget * 2 } else { 0 };
            let for_survivors = grown.min(self.old_budget / 2).min(MOST_YOUNG_BUDGET);
            let for_time = if self.collecting_share > COSTLY_SHARE { self.young_budget * 5 / 4 } else { 0 };
            // A large program has more roots to visit, and more caches that each collection empties.
            let least = self.least_young_budget.max(self.young_budget * 7 / 8).max(BUSY_YOUNG_BUDGET.min(old / 16));
            self.young_budget = least.max(for_survivors).max(for_time.min(BUSY_YOUNG_BUDGET));
        }
        // Two budgets can pass before a major collection finds the limit broken, and the address space ends soon after it.
        self.young_budget = self.young_budget.min(self.most_bytes.saturating_sub(old).max(LEAST_YOUNG_BUDGET));
        if self.stress {
            // Verifying costs as much as the heap is large, so the interval grows with it.
            self.young_budget = LEAST_STRESS_BUDGET.max(old / 16);
        }
        (self.young_bytes, self.outgrown_at, self.old_outside_bytes) = (0, 0, OutsideBytes::total());
    }

    /// How much the heap will take in before the next major collection.
    pub(crate) fn bytes_soon_needed(&self) -> usize {
        self.old_budget.saturating_sub(self.held_bytes()) + self.young_budget.max(LEAST_YOUNG_BUDGET)
    }
}
