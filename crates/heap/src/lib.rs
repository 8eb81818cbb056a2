//! Size pools: pages of equal slots, allocated by bumping through free runs, collected by sticky marks.
//!
//! A slot has two bits. It is *old* once it has survived a collection, and *reached* once the major marking in progress
//! has met it. When that marking is complete, an old slot that it has not reached is *condemned* until its page is swept.
//!
//! Invariant: a slot is in use if it is old and not condemned, or if it is not old and lies below its page's `handed_out`
//! line, which allocation advances and each collection resets. No slot is written to free it.
//!
//! The heap knows nothing of what slots hold. Objects are traced through [`Tracer`]; buffers are only marked, by any
//! address inside them. Allocation never collects: it only spends the [`Budget`].
//!
//! [`Pool`], [`Cursors`], [`Runs`], [`Budget`] and [`Slice`] serve any collector.

mod allocate;
mod arena;
mod bits;
mod budget;
mod census;
mod evacuate;
pub mod gaps;
mod inherit;
mod mapping;
mod mark;
mod nursery;
pub mod outside;
mod page;
mod pool;
mod runs;
mod sample;
mod slice;
mod sweep;
mod tables;

pub use budget::{Budget, Minor};
pub use census::PoolCensus;
pub use evacuate::{Evacuation, Group};
pub use mapping::Mapping;
pub use mark::{Collection, Marker, Part, Slot, Tracer};
pub use nursery::Nursery;
pub use outside::OutsideBytes;
pub use pool::{LARGEST_OBJECT, LARGEST_SLOT, POOL_COUNT, Pool, Space};
pub use runs::{Cursor, Cursors, Runs};
pub use slice::Slice;
pub use tables::Tables;

use arena::Arena;

pub const PAGE_BYTES: usize = 64 * 1024;

/// Where a slot starts, or a place inside one.
pub type Address = usize;

pub struct Heap {
    pools: [allocate::PoolPages; POOL_COUNT],
    arena: Arena,
    /// A collection of the whole heap first recalls every other into this one.
    nursery: Nursery,
    lent_pages: usize,
    inherited: inherit::Inherited,
    pub budget: Budget,
    /// What is marked and not yet traced, for each kind of [`Collection`].
    untraced: [mark::Untraced; 2],
    old_bytes: usize,
    old_objects: u64,
    /// Sweeping has begun, so a page that is still to be swept is on no pool's list.
    is_sweeping: bool,
    /// What is freed is overwritten.
    pub poisons: bool,
}

impl Heap {
    /// Reserves address space, or returns `None` if the system has too little. Without `most_bytes`, the
    /// limit is most of that space.
    pub fn new(most_bytes: Option<usize>) -> Option<Self> {
        let arena = Arena::reserve()?;
        Some(Self {
            pools: std::array::from_fn(|_| allocate::PoolPages::default()),
            budget: Budget::new(most_bytes.unwrap_or(usize::MAX).min(arena.bytes() / 8 * 5)),
            nursery: Nursery::new(arena.tables.clone()),
            lent_pages: 0,
            arena,
            inherited: Default::default(),
            untraced: Default::default(),
            old_bytes: 0,
            old_objects: 0,
            is_sweeping: false,
            poisons: false,
        })
    }

    pub fn tables(&self) -> std::sync::Arc<Tables> {
        self.arena.tables.clone()
    }

    /// Of objects and buffers, condemned ones included.
    pub fn old_bytes(&self) -> usize {
        self.old_bytes
    }

    pub fn old_objects(&self) -> u64 {
        self.old_objects
    }

    pub fn pages_in_use(&self) -> usize {
        self.arena.pages_in_use()
    }
}
