//! Runs of slots, cut from the lines that Immix's allocator gives.
//!
//! A pool takes a *strip* of whole lines at a time, and hands it out as one run or several. Strips end with a collection.

use crate::binding::Binding;
use crate::blocks::Blocks;
use crate::lines::{LINE_BYTES, Lines};
use boule_heap::{Address, LARGEST_OBJECT, Mapping, POOL_COUNT, Pool};
use mmtk::util::alloc::{AllocationOptions, ImmixAllocator};
use mmtk::util::heap::vm_layout::BYTES_IN_CHUNK;
use mmtk::util::{VMMutatorThread, VMThread};
use mmtk::vm::ActivePlan;
use mmtk::{AllocationSemantics, MMTK, Mutator, memory_manager};
use std::ops::Range;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

/// A pool's first strip after a collection. Each later one doubles what it has had, up to the most that Immix gives at once.
const FIRST_STRIP_BYTES: usize = 1024;
const MOST_STRIP_BYTES: usize = 16 << 10;
const _: () = assert!(LARGEST_OBJECT <= MOST_STRIP_BYTES);
/// So that little is lost at the end of a strip of wide slots.
const SLOTS_WANTED: usize = 8;
/// Immix clears each hole that it comes to, so a wide slot looks at only so many before it turns to an empty block.
const MOST_HOLES_TRIED: usize = 4;

pub const MUTATOR_THREAD: VMMutatorThread = VMMutatorThread(VMThread::UNINITIALIZED);

/// The one [`Allocator`] uses it between collections, and MMTk's workers during them.
static MUTATOR: AtomicPtr<Mutator<Binding>> = AtomicPtr::new(std::ptr::null_mut());

impl ActivePlan<Self> for Binding {
    fn is_mutator(thread: VMThread) -> bool {
        thread == MUTATOR_THREAD.0
    }

    fn mutator(_: VMMutatorThread) -> &'static mut Mutator<Self> {
        // SAFETY: `Allocator::new` has leaked it, and its users take turns as the static says.
        unsafe { &mut *MUTATOR.load(Relaxed) }
    }

    fn mutators<'a>() -> Box<dyn Iterator<Item = &'a mut Mutator<Self>> + 'a> {
        Box::new(std::iter::once(Self::mutator(MUTATOR_THREAD)))
    }

    fn number_of_mutators() -> usize {
        1
    }
}

#[derive(Clone, Default)]
struct Strip {
    /// The slots that are in no run.
    rest: Range<Address>,
    /// In all of the pool's strips since the last collection.
    slots: u64,
}

pub struct Allocator {
    mmtk: &'static MMTK<Binding>,
    lines: &'static Lines,
    strips: [Strip; POOL_COUNT],
    /// Lines that were too few for the pool that took them.
    spare: Vec<Range<Address>>,
    pub blocks: Blocks,
}

/// What is left of the hole or block that Immix is allocating from.
fn room_in_hole() -> usize {
    let mutator = Binding::mutator(MUTATOR_THREAD);
    // SAFETY: this is the default allocator of both plans.
    let allocator =
        unsafe { mutator.allocator_impl_for_semantic::<ImmixAllocator<Binding>>(AllocationSemantics::Default) };
    allocator.bump_pointer.limit - allocator.bump_pointer.cursor
}

/// Only whole lines are ever asked for, so they start where a line does.
fn allocate(bytes: usize) -> Option<Range<Address>> {
    let options = AllocationOptions { allow_overcommit: true, at_safepoint: false, allow_oom_call: false };
    let mutator = Binding::mutator(MUTATOR_THREAD);
    let start = memory_manager::alloc_with_options(mutator, bytes, 8, 0, AllocationSemantics::Default, options);
    (!start.is_zero()).then(|| start.as_usize()..start.as_usize() + bytes)
}

/// The next free lines that are side by side, up to so many bytes. To ask for them at once would pass small holes by.
fn allocate_up_to(bytes: usize) -> Option<Range<Address>> {
    let first = allocate(LINE_BYTES)?;
    match room_in_hole().min(bytes - LINE_BYTES) {
        0 => Some(first),
        more => Some(first.start..allocate(more)?.end),
    }
}

/// MMTk cannot survive a mapping that fails, as all do once a program has limited its own address space.
fn can_map_chunk() -> bool {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: `limit` is a valid place to write.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    limit.rlim_cur == libc::RLIM_INFINITY || Mapping::new(BYTES_IN_CHUNK).is_some()
}

impl Allocator {
    pub fn new(mmtk: &'static MMTK<Binding>, lines: &'static Lines) -> Self {
        MUTATOR.store(Box::into_raw(memory_manager::bind_mutator(mmtk, MUTATOR_THREAD)), Relaxed);
        let strips = std::array::from_fn(|_| Strip::default());
        Self { mmtk, lines, strips, spare: Vec::new(), blocks: Blocks::default() }
    }

    #[inline]
    pub fn take_run(&mut self, pool: Pool, most_slots: u32) -> Option<Range<Address>> {
        if self.strips[pool.index()].rest.is_empty() {
            self.take_strip(pool)?;
        }
        let rest = &mut self.strips[pool.index()].rest;
        let run = rest.start..rest.end.min(rest.start + most_slots as usize * pool.slot_bytes());
        rest.start = run.end;
        self.lines.valid.set_each(run.clone(), pool.slot_bytes());
        Some(run)
    }

    pub fn return_run(&mut self, pool: Pool, unused: Range<Address>) {
        if !unused.is_empty() {
            self.strips[pool.index()].rest.start = unused.start;
            self.lines.valid.clear(unused);
        }
    }

    fn take_strip(&mut self, pool: Pool) -> Option<()> {
        if self.bytes_in_use() >= self.blocks.mapped_bytes() && !can_map_chunk() {
            return None;
        }
        let (slot_bytes, had) = (pool.slot_bytes(), self.strips[pool.index()].slots as usize);
        let wanted = (had.max(SLOTS_WANTED) * slot_bytes).clamp(FIRST_STRIP_BYTES, MOST_STRIP_BYTES);
        let lines = self.take_lines(slot_bytes, wanted.next_multiple_of(LINE_BYTES))?;
        self.lines.give(&lines, pool);
        self.blocks.note_use(lines.start);
        let (slots, strip) = (lines.len() / slot_bytes, &mut self.strips[pool.index()]);
        strip.rest = lines.start..lines.start + slots * slot_bytes;
        strip.slots += slots as u64;
        Some(())
    }

    fn take_lines(&mut self, least_bytes: usize, most_bytes: usize) -> Option<Range<Address>> {
        if let Some(lines) = self.spare.pop_if(|lines| lines.len() >= least_bytes) {
            return Some(lines);
        }
        for _ in 0..MOST_HOLES_TRIED {
            let lines = allocate_up_to(most_bytes)?;
            if lines.len() >= least_bytes {
                return Some(lines);
            }
            self.spare.push(lines);
        }
        allocate(most_bytes)
    }

    /// Before a collection, which frees every line that no live object touches.
    pub fn end_strips(&mut self) {
        self.strips.fill(Strip::default());
        self.spare.clear();
    }

    pub fn slots_since_collection(&self, pool: Pool) -> u64 {
        self.strips[pool.index()].slots
    }

    pub fn bytes_in_use(&self) -> usize {
        memory_manager::used_bytes(self.mmtk)
    }
}
