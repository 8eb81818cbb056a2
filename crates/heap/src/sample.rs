//! Sampling allocations through the cursors' limits, so that bumping costs no more than before.
//!
//! A pool's runs end where its next sample is due, and that is the first slot of the run that
//! follows. A sample stands for the slots of its pool since the one before, so the weights add up to the true count.

use crate::{POOL_COUNT, Pool};
use std::num::NonZeroU32;

#[derive(Clone, Copy)]
struct Gap {
    slots: NonZeroU32,
    /// Those that are still to be handed out before the last, which is the sample.
    left: u32,
}

pub(crate) struct Sampler {
    /// The mean, in bytes of one pool.
    pub interval: usize,
    gaps: [Gap; POOL_COUNT],
    /// For each pool, the slots that its samples stand for.
    counts: [u64; POOL_COUNT],
    random: u64,
}

impl Default for Sampler {
    fn default() -> Self {
        let gaps = [Gap { slots: NonZeroU32::MIN, left: 0 }; POOL_COUNT];
        Self { interval: 0, gaps, counts: [0; POOL_COUNT], random: 0x9e37_79b9_7f4a_7c15 }
    }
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

    /// The most slots that the pool's next run may have, and the weight of its first if that is a sample.
    pub fn begin_run(&mut self, pool: Pool) -> (u32, Option<NonZeroU32>) {
        let gap = self.gaps[pool.index()];
        if gap.left > 0 {
            return (gap.left, None);
        }
        self.counts[pool.index()] += u64::from(gap.slots.get());
        let next = self.draw_gap(pool);
        self.gaps[pool.index()] = Gap { left: next.left + 1, ..next };
        (next.left + 1, Some(gap.slots))
    }

    /// A negative number are taken back.
    pub fn hand_out(&mut self, pool: Pool, slots: i64) {
        let left = &mut self.gaps[pool.index()].left;
        *left = (i64::from(*left) - slots) as u32;
    }
}
