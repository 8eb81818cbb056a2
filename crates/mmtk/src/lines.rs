//! What is at an address in Immix's space.
//!
//! Invariant: all the objects that touch one line are of one pool, which a table gives. So an object's size is known
//! without reading it. The *valid* bit of an object's first word is set from when its run is taken until it is swept.

use crate::binding::{Binding, MOST_HEAP_BYTES};
use crate::bits::Bits;
use boule_heap::{Address, Mapping, Pool, Slot, Space};
use mmtk::util::metadata::side_metadata::vo_bit_side_metadata_addr;
use mmtk::vm::ObjectModel;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// Immix frees and reuses whole lines, and takes memory in blocks. No object crosses a block's end.
pub const LINE_BYTES: usize = 256;
pub const BLOCK_BYTES: usize = 32 << 10;
/// Immix's space is the first of MMTk's.
const SPACE_BYTES: usize = 2 * MOST_HEAP_BYTES;

static LINES: OnceLock<Lines> = OnceLock::new();

pub struct Lines {
    start: Address,
    /// For each line, one more than the index of the pool that had it last. Zero if its side tables may not be mapped.
    pools: Mapping,
    pub valid: Bits,
    pub marks: Bits,
    /// StickyImmix sets these. Only a barrier of its own would read them.
    logs: Bits,
}

impl Lines {
    /// Once MMTk has been created. `None` without enough address space.
    pub fn create() -> Option<&'static Self> {
        let (start, pools) = (mmtk::memory_manager::starting_heap_address(), Mapping::new(SPACE_BYTES / LINE_BYTES)?);
        let tables = [
            vo_bit_side_metadata_addr(),
            Binding::LOCAL_MARK_BIT_SPEC.extract_side_spec().get_starting_address(),
            Binding::GLOBAL_LOG_BIT_SPEC.extract_side_spec().get_starting_address(),
        ];
        // SAFETY: each has a bit for every word. They are asked only about objects, and blocks that have had some.
        let [valid, marks, logs] = tables.map(|table| unsafe { Bits::at(table.as_usize()) });
        Some(LINES.get_or_init(|| Self { start: start.as_usize(), pools, valid, marks, logs }))
    }

    #[inline]
    pub fn get() -> &'static Self {
        LINES.get().expect("the table is made before any object")
    }

    #[inline]
    pub fn contains(&self, address: Address) -> bool {
        address.wrapping_sub(self.start) < SPACE_BYTES
    }

    #[inline]
    fn entries(&self) -> &[AtomicU8] {
        // SAFETY: the mapping is this long, starts as zeros, and is used in no other way.
        unsafe { std::slice::from_raw_parts(self.pools.start() as *const AtomicU8, SPACE_BYTES / LINE_BYTES) }
    }

    #[inline]
    fn index_of(&self, address: Address) -> usize {
        address.wrapping_sub(self.start) / LINE_BYTES
    }

    #[inline]
    fn pool_at(&self, address: Address) -> Option<Pool> {
        Pool::with_index(usize::from(self.entries().get(self.index_of(address))?.load(Relaxed)).wrapping_sub(1))
    }

    #[inline]
    pub fn pool_of(&self, object: Address) -> Pool {
        self.pool_at(object).expect("an object's line has a pool")
    }

    pub fn give(&self, lines: &Range<Address>, pool: Pool) {
        for entry in &self.entries()[self.index_of(lines.start)..self.index_of(lines.end)] {
            entry.store(pool.index() as u8 + 1, Relaxed);
        }
    }

    /// The valid object that contains `address`. Any number may be passed.
    #[inline]
    pub fn resolve(&self, address: Address) -> Option<Slot> {
        let (pool, end) = (self.pool_at(address)?, address / 8 * 8 + 8);
        let bytes = pool.slot_bytes();
        let start = self.valid.last_in((end - bytes).max(address / BLOCK_BYTES * BLOCK_BYTES)..end)?;
        // The address may be in a free line, whose pool says nothing of the object before it.
        (self.pool_of(start) == pool).then_some(Slot { start, bytes, space: Space::Objects })
    }

    /// For any word: whether a valid object starts there.
    pub fn starts_object(&self, word: Address) -> bool {
        word.is_multiple_of(8) && self.pool_at(word).is_some() && self.valid.has(word)
    }

    /// The parts of the side tables that describe these blocks. For free blocks, zeros would do as well.
    pub fn tables_of(&self, blocks: &Range<Address>) -> [Range<Address>; 4] {
        let entry = |address| self.pools.start() + self.index_of(address);
        let [valid, marks, logs] = [self.valid, self.marks, self.logs].map(|bits| bits.place_of(blocks));
        [valid, marks, logs, entry(blocks.start)..entry(blocks.end)]
    }
}
