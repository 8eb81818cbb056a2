//! Sampling allocations through the cursors' limits, so that bumping costs no more than before.
//!
//! A pool's runs end where its next sample is due, and [`Heap::refill`] reports the first slot of the run that
//! follows. A sample stands for the slots of its pool since the one before, so the weights add up to the true count.

use crate::pool::POOL_COUNT;
use crate::{Cursors, Heap, Pool};
use std::num::NonZeroU32;

#[derive(Clone, Copy)]
struct Gap {
    slots: NonZeroU32,
    /// Those that are still to be handed out before the last, which is the sample.
    left: u32,
}

pub(crate) struct Sampler {
    /// The mean, in bytes of one pool.
    interval: usize,
    gaps: [Gap; POOL_COUNT],
    /// For each pool, the slots that its samples stand for.
    counts: [u64; POOL_COUNT],
    random: u64,
}

impl Sampler {
    /// Gaps vary, so that they cannot keep step with a loop. They are shorter in a pool that is little used, whose
    /// few small objects may own most of the bytes.
    fn draw_gap(&mut self, pool: Pool) -> Gap {
        self.random ^= self.random << 13;
        self.random ^= self.random >> 7;
        self.random ^= self.random << 17;
        let longest = self.counts[pool.index()].isqrt() as usize / 2;
        let mean = (self.interval / pool.slot_bytes()).min(longest).max(1) as u32;
        let left = mean - 1 - mean / 2 + (self.random >> 32) as u32 % (mean / 2 * 2 + 1);
        Gap { slots: NonZeroU32::MIN.saturating_add(left), left }
    }

    /// How many of a free run's slots to hand out, and the weight of the first if that is a sample.
    pub fn cut_run(&mut self, pool: Pool, slots: u32) -> (u32, Option<NonZeroU32>) {
        let mut gap = self.gaps[pool.index()];
        let weight = (gap.left == 0).then_some(gap.slots);
        if weight.is_some() {
            self.counts[pool.index()] += u64::from(gap.slots.get());
            gap = self.draw_gap(pool);
            gap.left += 1;
        }
        let taken = slots.min(gap.left);
        self.gaps[pool.index()] = Gap { left: gap.left - taken, ..gap };
        (taken, weight)
    }

    pub fn take_back(&mut self, pool: Pool, unused_slots: u32) {
        self.gaps[pool.index()].left += unused_slots;
    }
}

impl Heap {
    /// Samples every allocation from now on, until the interval is changed.
    pub fn start_sampling(&mut self, cursors: &Cursors) {
        self.stop_sampling(cursors);
        let gaps = [Gap { slots: NonZeroU32::MIN, left: 0 }; POOL_COUNT];
        self.sampler =
            Some(Box::new(Sampler { interval: 0, gaps, counts: [0; POOL_COUNT], random: 0x9e37_79b9_7f4a_7c15 }));
    }

    pub fn stop_sampling(&mut self, cursors: &Cursors) {
        Pool::all().for_each(|pool| self.end_run(cursors, pool));
        (self.sampler, self.sample) = (None, None);
    }

    /// The mean number of bytes that a sample stands for. Each pool takes it up after its next sample.
    pub fn set_sampling_interval(&mut self, bytes: usize) {
        if let Some(sampler) = &mut self.sampler {
            sampler.interval = bytes;
        }
    }

    /// If the large buffer just allocated, or the first slot of the run just begun, is a sample: how many
    /// allocations it stands for.
    #[inline]
    pub fn take_sample(&mut self) -> Option<u32> {
        self.sample.take().map(NonZeroU32::get)
    }
}
