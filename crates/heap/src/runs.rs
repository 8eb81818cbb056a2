//! Allocation's fast half, whichever collector is in use: cursors that bump through runs of free slots, and the counts
//! and samples that are taken from their movement.

use crate::sample::Sampler;
use crate::{Address, POOL_COUNT, Pool};
use std::cell::Cell;
use std::num::NonZeroU32;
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
    fn rest(&self) -> Range<Address> {
        self.next.get()..self.limit.get()
    }

    #[inline]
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
    fn of(&self, pool: Pool) -> &Cursor {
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

    pub fn copy_from(&self, other: &Self) {
        self.0.iter().zip(&other.0).for_each(|(ours, theirs)| ours.set(theirs.rest()));
    }

    /// The slots that the pool's run has yet to give.
    pub fn rest(&self, pool: Pool) -> Range<Address> {
        self.of(pool).rest()
    }

    /// Gives the pool a new run, and returns what was left of the last.
    #[inline]
    pub fn replace(&self, pool: Pool, run: Range<Address>) -> Range<Address> {
        let rest = self.rest(pool);
        self.of(pool).set(run);
        rest
    }
}

/// What has been handed to one set of cursors.
pub struct Runs {
    /// For each pool, whether or not its cursor has reached them.
    slots: [u64; POOL_COUNT],
    slots_at_collection: [u64; POOL_COUNT],
    /// Every allocation is to take the slow path.
    pub are_single_slots: bool,
    sampler: Option<Box<Sampler>>,
    /// The weight of a sample that has not been taken yet.
    sample: Option<NonZeroU32>,
}

impl Default for Runs {
    fn default() -> Self {
        let slots = [0; POOL_COUNT];
        Self { slots, slots_at_collection: slots, are_single_slots: false, sampler: None, sample: None }
    }
}

impl Runs {
    /// Gives the pool's spent cursor the run that `take` finds, of at most so many slots. False if there is none.
    #[inline]
    pub fn begin(&mut self, cursors: &Cursors, pool: Pool, take: impl FnOnce(u32) -> Option<Range<Address>>) -> bool {
        let mut most = u32::MAX;
        if let Some(sampler) = &mut self.sampler {
            (most, self.sample) = sampler.begin_run(pool);
        }
        let Some(run) = take(if self.are_single_slots { 1 } else { most }) else { return false };
        let slots = run.len() as u32 / pool.slot_bytes() as u32;
        self.slots[pool.index()] += u64::from(slots);
        if let Some(sampler) = &mut self.sampler {
            sampler.hand_out(pool, slots.into());
        }
        cursors.replace(pool, run);
        true
    }

    /// Ends every run. `give_back` gets what each had left.
    pub fn end(&mut self, cursors: &Cursors, mut give_back: impl FnMut(Pool, Range<Address>)) {
        for pool in Pool::all() {
            let rest = cursors.replace(pool, 0..0);
            if !rest.is_empty() {
                let slots = rest.len() / pool.slot_bytes();
                self.slots[pool.index()] -= slots as u64;
                if let Some(sampler) = &mut self.sampler {
                    sampler.hand_out(pool, -(slots as i64));
                }
                give_back(pool, rest);
            }
        }
    }

    /// Once every run has ended.
    pub fn note_collection(&mut self) {
        self.slots_at_collection = self.slots;
    }

    pub fn allocated(&self, cursors: &Cursors, pool: Pool) -> u64 {
        self.slots[pool.index()] - (cursors.rest(pool).len() / pool.slot_bytes()) as u64
    }

    pub fn allocated_since_collection(&self, cursors: &Cursors, pool: Pool) -> u64 {
        self.allocated(cursors, pool) - self.slots_at_collection[pool.index()]
    }

    /// Once every run has ended: samples every allocation until the interval is changed, or none.
    pub fn set_sampling(&mut self, on: bool) {
        (self.sampler, self.sample) = (on.then(Box::default), None);
    }

    /// The mean number of bytes that a sample stands for. Each pool takes it up after its next sample.
    pub fn set_sampling_interval(&mut self, bytes: usize) {
        if let Some(sampler) = &mut self.sampler {
            sampler.interval = bytes;
        }
    }

    /// Once every run has ended, or none has begun: samples and slows allocation just as the other does.
    pub fn watch_like(&mut self, other: &Self) {
        self.are_single_slots = other.are_single_slots;
        self.set_sampling(other.is_sampling());
    }

    pub fn is_sampling(&self) -> bool {
        self.sampler.is_some()
    }

    /// If the first slot of the run just begun is a sample: how many allocations it stands for.
    #[inline]
    pub fn take_sample(&mut self) -> Option<u32> {
        self.sample.take().map(NonZeroU32::get)
    }
}
