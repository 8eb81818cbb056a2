//! Size pools: pages of equal slots, allocated by bumping through free runs, collected by sticky marks.
//!
//! Invariant: a slot is in use if it is marked, or lies below its page's `handed_out` line, which
//! allocation advances and each collection resets. Nothing is ever swept.
//!
//! The heap knows nothing of what slots hold. Objects are traced through [`Tracer`]; buffers are
//! only marked, by any address inside them. Allocation never collects: it only makes
//! [`Heap::wants_collection`] true.

mod allocate;
mod ambiguous;
mod arena;
mod cards;
mod census;
mod collect;
mod evacuate;
pub mod outside;
mod page;
mod pool;
mod sample;

pub use allocate::{Cursor, Cursors};
pub use arena::Mapping;
pub use cards::CARD_BYTES;
pub use census::PoolStatistics;
pub use collect::{Collection, Marker, Slot, Tracer};
pub use evacuate::Evacuation;
pub use outside::OutsideBytes;
pub use pool::{LARGEST_SLOT, Pool, Space};

use arena::Arena;
use pool::POOL_COUNT;

pub const PAGE_BYTES: usize = 64 * 1024;

/// Where a slot starts, or a place inside one.
pub type Address = usize;

#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    pub minor_collections: u64,
    pub major_collections: u64,
    /// Bytes of marked slots.
    pub old_bytes: usize,
    pub old_objects: u64,
}

pub struct Heap {
    pools: [allocate::PoolPages; POOL_COUNT],
    arena: Arena,
    /// Pages allocated from since the last collection: all that a minor one has to look at.
    young_pages: Vec<u32>,
    /// For each pool, the slots in runs handed to its cursor, whether or not that has reached them.
    slots_in_runs: [u64; POOL_COUNT],
    slots_at_collection: [u64; POOL_COUNT],
    /// The most that may be alive after a major collection.
    most_bytes: usize,
    /// How many pages were in use when [`Heap::has_outgrown_limit`] was last true.
    outgrown_at: usize,
    single_slot_runs: bool,
    sampler: Option<Box<sample::Sampler>>,
    /// The weight of a sample that has not been taken yet.
    sample: Option<std::num::NonZeroU32>,
    /// How much was owned outside the heap after the last collection. What has come since is young.
    old_outside_bytes: usize,
    young_bytes: usize,
    young_budget: usize,
    /// Past this many old bytes a major collection is due, and past the second if there is time to spare for it.
    old_budget: usize,
    early_old_budget: usize,
    /// A moving average of the part of the time that collections take.
    collecting_share: f32,
    /// The part that the last one took.
    latest_share: f32,
    /// The bytes that survived the last collection, if that was minor.
    latest_promoted: usize,
    stress: bool,
    mark_stack: Vec<Address>,
    /// Long runs of references that have yet to be marked.
    postponed: Vec<std::ops::Range<Address>>,
    /// Present once objects may hold words that only look like references.
    earlier_marks: Option<Vec<page::Marks>>,
    least_young_budget: usize,
    statistics: Statistics,
}

impl Heap {
    /// Reserves address space, or returns `None` if the system has too little. Without `most_bytes`, the
    /// limit is most of that space.
    pub fn new(most_bytes: Option<usize>) -> Option<Self> {
        let arena = Arena::reserve()?;
        let most_bytes = most_bytes.unwrap_or(usize::MAX).min(arena.bytes() / 8 * 5);
        Some(Self {
            pools: std::array::from_fn(|_| allocate::PoolPages::default()),
            arena,
            young_pages: Vec::new(),
            slots_in_runs: [0; POOL_COUNT],
            slots_at_collection: [0; POOL_COUNT],
            most_bytes,
            outgrown_at: 0,
            single_slot_runs: false,
            sampler: None,
            sample: None,
            old_outside_bytes: 0,
            young_bytes: 0,
            young_budget: collect::LEAST_YOUNG_BUDGET,
            old_budget: collect::LEAST_OLD_BUDGET.min(most_bytes),
            early_old_budget: collect::LEAST_OLD_BUDGET,
            collecting_share: 0.0,
            latest_share: 0.0,
            latest_promoted: 0,
            stress: false,
            mark_stack: Vec::new(),
            postponed: Vec::new(),
            earlier_marks: None,
            least_young_budget: collect::LEAST_YOUNG_BUDGET,
            statistics: Statistics::default(),
        })
    }

    pub fn statistics(&self) -> Statistics {
        self.statistics
    }

    pub fn pages_in_use(&self) -> usize {
        self.arena.pages_in_use()
    }
}
