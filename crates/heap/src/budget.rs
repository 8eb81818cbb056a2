//! When a collection is due, and of which kind. It is told how much is old, so it serves any generational collector.

use crate::OutsideBytes;
use std::time::Duration;

/// Small enough that a program whose objects die young keeps them in cache.
const LEAST_YOUNG: usize = 1 << 20;
/// What a small heap's grows to while collecting is costly.
const BUSY_YOUNG: usize = 4 << 20;
const MOST_YOUNG: usize = 32 << 20;
/// What it shrinks to while a major marking is falling behind.
const HURRIED_YOUNG: usize = 256 << 10;
const LEAST_OLD: usize = 3 << 19;
const LEAST_STRESSED_YOUNG: usize = 8 << 10;
/// Under stress, runs are short so that the budget is noticed soon after it is spent.
const STRESSED_RUN_SLOTS: u32 = 16;

/// Of the program's time.
const COSTLY_SHARE: f32 = 0.16;
/// Minor collections that take less are not worth any memory to make rarer.
const NOTICEABLE_SHARE: f32 = 0.04;
/// The young budget does not grow past what would make one take this long.
const LONGEST_MINOR: Duration = Duration::from_millis(4);
/// Where most survive in a large heap, no budget that a pause allows would give them time to die.
const LONGEST_FUTILE_MINOR: Duration = Duration::from_micros(1200);
const LARGE_HEAP: usize = 64 << 20;

#[derive(Clone)]
pub struct Budget {
    /// The most that may be alive after a major collection.
    most_bytes: usize,
    /// How much was in use when [`Budget::has_outgrown_limit`] was last true.
    outgrown_at: usize,
    /// How much was owned outside the heap after the last collection. What has come since is young.
    old_outside_bytes: usize,
    young_bytes: usize,
    young: usize,
    least_young: usize,
    /// About how much larger it would have grown, but for the length of a pause.
    young_forgone: usize,
    /// Stands in for `young` until the next collection.
    hurried: usize,
    /// Past this many old bytes a major collection is due, and past the second if there is time to spare for it.
    old: usize,
    early_old: usize,
    /// A moving average of the part of the time that minor collections take.
    collecting_share: f32,
    /// The bytes that survived the last of them.
    latest_promoted: usize,
    is_stressed: bool,
    /// Much of what is old is a parent process's too.
    pub(crate) is_shared: bool,
    /// How many other nurseries may be in use at the same time. A major collection stops them all, and a minor one none.
    pub company: usize,
}

/// What one minor collection did.
pub struct Minor {
    pub promoted: usize,
    pub took: Duration,
    /// The part of that which a shorter budget would not have saved.
    pub fixed: Duration,
    /// Since the pause before it.
    pub interval: Duration,
}

/// What has survived, and all that objects own outside the heap.
fn held(old_bytes: usize) -> usize {
    old_bytes + OutsideBytes::total()
}

impl Budget {
    pub fn new(most_bytes: usize) -> Self {
        Self {
            most_bytes,
            outgrown_at: 0,
            old_outside_bytes: 0,
            young_bytes: 0,
            young: LEAST_YOUNG,
            least_young: LEAST_YOUNG,
            young_forgone: 0,
            hurried: usize::MAX,
            old: LEAST_OLD.min(most_bytes),
            early_old: LEAST_OLD,
            collecting_share: 0.0,
            latest_promoted: 0,
            is_stressed: false,
            is_shared: false,
            company: 0,
        }
    }

    /// Makes collections very frequent.
    pub fn set_stress(&mut self, is_stressed: bool) {
        self.is_stressed = is_stressed;
        self.young = if is_stressed { LEAST_STRESSED_YOUNG } else { LEAST_YOUNG };
    }

    pub fn is_stressed(&self) -> bool {
        self.is_stressed
    }

    #[inline]
    pub fn most_run_slots(&self) -> u32 {
        if self.is_stressed { STRESSED_RUN_SLOTS } else { u32::MAX }
    }

    /// Spaces minor collections out, when each has this many bytes of old objects to trace again.
    pub fn set_fixed_minor_work(&mut self, bytes: usize) {
        self.least_young = (4 * bytes).clamp(LEAST_YOUNG, MOST_YOUNG);
    }

    #[inline]
    pub fn spend(&mut self, bytes: usize) {
        self.young_bytes += bytes;
    }

    /// Since the last pause, in the heap and outside it.
    #[inline]
    pub fn spent(&self) -> usize {
        self.young_bytes + OutsideBytes::total().saturating_sub(self.old_outside_bytes)
    }

    #[inline]
    pub fn is_spent(&self) -> bool {
        self.spent() >= self.young.min(self.hurried)
    }

    /// For memory outside the heap that is given back just after a collection.
    pub fn recount_outside_bytes(&mut self) {
        self.old_outside_bytes = self.old_outside_bytes.min(OutsideBytes::total());
    }

    pub fn young_bytes(&self) -> usize {
        self.young_bytes
    }

    /// `has_time` says that major collections have lately taken very little of it.
    pub fn is_major_due(&self, old_bytes: usize, has_time: bool) -> bool {
        held(old_bytes) >= if has_time { self.old.min(self.early_old) } else { self.old }
    }

    /// How far the heap has grown past the point where a major collection was due, as a share of that.
    pub fn overdue_share(&self, old_bytes: usize) -> f32 {
        held(old_bytes).saturating_sub(self.old) as f32 / self.old.max(MOST_YOUNG) as f32
    }

    /// After a major collection: whether more is alive than the limit allows.
    pub fn is_exhausted(&self, old_bytes: usize) -> bool {
        held(old_bytes) > self.most_bytes
    }

    /// Whether a large buffer must be refused. Some of what is in use may be garbage, so a major collection is due then.
    pub fn refuses(&mut self, bytes: usize, bytes_in_use: usize) -> bool {
        let is_too_much = bytes > self.most_bytes || bytes_in_use + bytes > self.most_bytes / 2 * 3;
        if is_too_much {
            (self.young_bytes, self.old) = (self.young_bytes.max(self.young), 0);
        }
        is_too_much
    }

    /// Whether a buffer has been refused since the last major collection.
    pub fn has_refused(&self) -> bool {
        self.old == 0
    }

    /// While nothing is collected: true when what is in use passes the limit, and again for each sixteenth more,
    /// which leaves a program room to handle it.
    pub fn has_outgrown_limit(&mut self, bytes_in_use: usize) -> bool {
        let has_outgrown = bytes_in_use > self.most_bytes && bytes_in_use > self.outgrown_at + self.outgrown_at / 16;
        if has_outgrown {
            self.outgrown_at = bytes_in_use;
        }
        has_outgrown
    }

    pub fn after_minor(&mut self, old_bytes: usize, Minor { promoted, took, fixed, interval }: Minor) {
        let share = took.div_duration_f32(interval.saturating_add(took).max(Duration::from_nanos(1)));
        self.collecting_share += (share - self.collecting_share) / 16.0;
        self.latest_promoted = promoted;
        // Survivors cost marking now and a major collection later: give them longer to die.
        let many_survive = promoted * 16 > self.young_bytes;
        // One that was brought forward says nothing of the budget that it stood in for.
        let grown = if many_survive && share > NOTICEABLE_SHARE { self.young.min(self.hurried) * 2 } else { 0 };
        let for_survivors = grown.min(if self.company > 0 { usize::MAX } else { self.old / 2 }).min(MOST_YOUNG);
        let for_time = if self.collecting_share > COSTLY_SHARE { self.young * 5 / 4 } else { 0 };
        // A large program has more roots to visit, and more caches that each collection empties.
        // In a forked child, what each promotes in vain soon outweighs the budget itself.
        let for_size = BUSY_YOUNG.min(held(old_bytes) / if self.is_shared { 8 } else { 16 });
        let wanted = (self.young * 7 / 8).max(for_survivors).max(for_time.min(BUSY_YOUNG)).max(for_size);
        let is_futile = promoted * 2 > self.young_bytes && old_bytes > LARGE_HEAP;
        let usual = if self.company > 0 { 2 * LONGEST_MINOR } else { LONGEST_MINOR };
        let longest = (if is_futile { LONGEST_FUTILE_MINOR } else { usual }).max(fixed);
        let for_pause = (self.young_bytes as f32 * longest.div_duration_f32(took.saturating_sub(fixed))) as usize;
        self.young = wanted.min(if many_survive { for_pause } else { usize::MAX }).max(self.least_young);
        self.young_forgone = if is_futile { MOST_YOUNG / 4 * 3 } else { self.young_forgone / 8 * 7 };
    }

    /// After a major collection, during which the heap took in `promoted` bytes. Returns how much free memory to keep.
    pub fn after_major(&mut self, old_bytes: usize, promoted: usize, came_early: bool) -> usize {
        let held = held(old_bytes);
        // The next will take in as much. What a short pause keeps from the young budget, the old one can have.
        let growth = (held * 3 / 4 + self.young_forgone).saturating_sub(promoted).max(held / 2);
        let growth = growth.max(2 * self.company * self.young.max(BUSY_YOUNG / 2));
        self.old = (held + LEAST_OLD.max(growth)).min(self.most_bytes.max(held + held / 16));
        self.early_old = held + LEAST_OLD.max(held / 8);
        // After one that came early, the next is likely to as well.
        let unneeded = if came_early { self.old.saturating_sub(self.early_old) } else { 0 };
        // The minor collection that passes the budget does so by about as much as the last one promoted.
        (self.bytes_soon_needed(old_bytes) + promoted + std::mem::take(&mut self.latest_promoted))
            .saturating_sub(unneeded)
    }

    /// Brings the next collection forward, to when about so many bytes may have been promoted.
    pub fn hurry(&mut self, bytes: usize) {
        self.hurried = bytes.max(HURRIED_YOUNG);
    }

    /// At the end of every pause.
    pub fn renew(&mut self, old_bytes: usize) {
        // Two budgets can pass before a major collection finds the limit broken, and the address space ends soon after it.
        self.young = self.young.min(self.most_bytes.saturating_sub(held(old_bytes)).max(LEAST_YOUNG));
        if self.is_stressed {
            // Verifying costs as much as the heap is large, so the interval grows with it.
            self.young = LEAST_STRESSED_YOUNG.max(held(old_bytes) / 16);
        }
        (self.young_bytes, self.outgrown_at, self.hurried) = (0, 0, usize::MAX);
        self.old_outside_bytes = OutsideBytes::total();
    }

    /// For another nursery's budget, after a collection of the whole heap by `leader`'s.
    pub fn follow(&mut self, leader: &Self, old_bytes: usize) {
        (self.old, self.early_old, self.is_shared) = (leader.old, leader.early_old, leader.is_shared);
        if self.is_stressed != leader.is_stressed {
            self.set_stress(leader.is_stressed);
        }
        self.renew(old_bytes);
    }

    /// For a new nursery.
    pub fn fresh_like(leader: &Self, old_bytes: usize) -> Self {
        let mut budget = Self::new(leader.most_bytes);
        budget.follow(leader, old_bytes);
        budget
    }

    /// How much the heap will take in before the next major collection.
    pub(crate) fn bytes_soon_needed(&self, old_bytes: usize) -> usize {
        self.old.saturating_sub(held(old_bytes)) + self.young.max(LEAST_YOUNG)
    }
}
