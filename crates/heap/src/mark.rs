//! Marking. A minor marking sets the bits that say which slots are old, and a major one those that say which are reached.

use crate::bits::Bits;
use crate::page::Page;
use crate::{Address, Group, Heap, PAGE_BYTES, Slice, Space, Tables};
use std::ops::Range;

const PREFETCH_DISTANCE: usize = 16;
const MARK_STACK_KEPT: usize = 1 << 16;
/// A part is traced this much at a time, and what that refers to in between, which keeps the mark stack short.
const PIECE_BYTES: usize = 1024;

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
    /// Takes every old object to be alive, so it visits only what was allocated since the last collection.
    Minor,
    Major,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub start: Address,
    pub bytes: usize,
    pub space: Space,
}

/// Whichever of an object's references start in this range when they are traced. It may have dropped or moved them by then.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    pub owner: Address,
    pub range: Range<Address>,
}

/// Reports what an object refers to.
pub trait Tracer {
    fn trace(&mut self, object: Address, marker: &mut Marker<'_>);

    fn trace_part(&mut self, part: Part, marker: &mut Marker<'_>);
}

#[derive(Default)]
pub(crate) struct Untraced {
    objects: Vec<Address>,
    parts: Vec<Part>,
}

pub struct Marker<'heap> {
    arena: &'heap Tables,
    collection: Collection,
    /// The arena's start and tables, one load nearer.
    base: Address,
    pages: &'heap [Page],
    bits: &'heap [Bits],
    /// Taken from `home`, where it goes back.
    untraced: Untraced,
    home: &'heap mut Untraced,
    /// Of the slots that it has marked.
    bytes: usize,
}

impl Drop for Marker<'_> {
    fn drop(&mut self) {
        std::mem::swap(self.home, &mut self.untraced);
    }
}

impl<'heap> Marker<'heap> {
    pub(crate) fn new(arena: &'heap Tables, collection: Collection, home: &'heap mut Untraced) -> Self {
        let ((pages, bits), base) = (arena.used(collection), arena.start_of(0));
        Self { arena, collection, base, pages, bits, untraced: std::mem::take(home), home, bytes: 0 }
    }

    /// Marks the object that starts at `object`, and queues it for tracing if it was unmarked.
    #[inline(always)]
    pub fn mark(&mut self, object: Address) {
        let index = object.wrapping_sub(self.base) / PAGE_BYTES;
        let (Some(page), Some(bits)) = (self.pages.get(index), self.bits.get(index)) else { return };
        if bits.set(page.slot_at(object)) {
            self.bytes += page.slot_bytes as usize;
            self.untraced.objects.push(object);
        }
    }

    /// Marks the buffer around `inside`.
    #[inline]
    pub fn mark_buffer(&mut self, inside: Address) {
        let Some(index) = self.arena.owner_of(inside) else { return };
        let page = self.arena.page(index);
        if self.arena.bits(self.collection, index).set(page.slot_at(inside)) {
            self.bytes += page.bytes_per_slot();
        }
    }

    #[inline]
    pub fn is_marked(&self, inside: Address) -> bool {
        self.arena.is_marked(self.collection, inside)
    }

    /// For any word: whether it is where a slot of this space starts that was in use when the pause began.
    pub fn is_in_use(&self, word: Address, space: Space) -> bool {
        self.arena.resolve(word).is_some_and(|slot| slot.start == word && slot.space == space)
    }

    #[inline]
    pub fn group_of(&self, inside: Address) -> Option<Group> {
        self.arena.page(self.arena.index_of(inside)?).group
    }

    /// Queues a long run of references, so that they are not all marked at once.
    pub fn postpone(&mut self, part: Part) {
        self.untraced.parts.push(part);
    }

    pub fn marked_bytes(&self) -> usize {
        self.bytes
    }

    /// Traces until nothing is queued, which gives true, or the slice is over, or it has marked `most_bytes`.
    #[inline]
    pub fn drain(&mut self, tracer: &mut impl Tracer, slice: &Slice, most_bytes: usize) -> bool {
        while self.trace_objects(tracer, slice, most_bytes) {
            let Some(Part { owner, range }) = self.untraced.parts.pop() else {
                self.untraced.objects.shrink_to(MARK_STACK_KEPT);
                return true;
            };
            let cut = range.end.min(range.start + PIECE_BYTES);
            self.untraced.parts.extend((cut < range.end).then_some(Part { owner, range: cut..range.end }));
            tracer.trace_part(Part { owner, range: range.start..cut }, self);
            if !slice.spend((cut - range.start) / 32) {
                break;
            }
        }
        false
    }

    #[inline(always)]
    fn trace_objects(&mut self, tracer: &mut impl Tracer, slice: &Slice, most_bytes: usize) -> bool {
        const BATCH: usize = 32;
        // Objects wait here for a few turns after their prefetch, so that tracing seldom stalls on memory.
        let (mut waiting, mut oldest, mut count) = ([0; PREFETCH_DISTANCE], 0, 0);
        loop {
            for traced in 0..BATCH {
                while count < PREFETCH_DISTANCE
                    && let Some(object) = self.untraced.objects.pop()
                {
                    prefetch(object);
                    prefetch(object + 56);
                    waiting[(oldest + count) % PREFETCH_DISTANCE] = object;
                    count += 1;
                }
                if count == 0 {
                    slice.spend(traced);
                    return self.bytes < most_bytes || self.untraced.parts.is_empty();
                }
                tracer.trace(waiting[oldest], self);
                (oldest, count) = ((oldest + 1) % PREFETCH_DISTANCE, count - 1);
            }
            if !slice.spend(BATCH) || self.bytes >= most_bytes {
                self.untraced.objects.extend((0..count).map(|place| waiting[(oldest + place) % PREFETCH_DISTANCE]));
                return false;
            }
        }
    }
}

impl Tables {
    #[inline]
    pub fn is_marked(&self, collection: Collection, inside: Address) -> bool {
        self.owner_of(inside).is_some_and(|index| self.bits(collection, index).has(self.page(index).slot_at(inside)))
    }

    /// The slot in use that contains `address`, if there is one. Any number may be passed. What a run has yet to give
    /// counts as in use until it is returned.
    #[inline]
    pub fn resolve(&self, address: Address) -> Option<Slot> {
        let index = self.owner_of(address)?;
        let page = self.page(index);
        let (slot, bytes) = (page.slot_at(address), page.bytes_per_slot());
        let start = self.start_of(index) + slot as usize * bytes;
        (page.has_slots() && self.is_in_use(index, slot)).then(|| Slot { start, bytes, space: page.space() })
    }

    #[inline]
    fn mark_atomically(&self, collection: Collection, inside: Address) {
        if let Some(index) = self.owner_of(inside) {
            self.bits(collection, index).set_atomically(self.page(index).slot_at(inside));
        }
    }

    /// Makes a slot old without tracing it, and takes back its sentence if it is condemned.
    pub fn keep(&self, inside: Address) {
        self.mark_atomically(Collection::Minor, inside);
        if self.owner_of(inside).is_some_and(|index| index < self.unswept()) {
            self.mark_atomically(Collection::Major, inside);
        }
    }
}

impl Heap {
    /// See [`Tables::resolve`].
    #[inline]
    pub fn resolve(&self, address: Address) -> Option<Slot> {
        self.arena.resolve(address)
    }

    /// A major marking goes on from where its last marker stopped.
    pub fn marker(&mut self, collection: Collection) -> Marker<'_> {
        Marker::new(&self.arena, collection, &mut self.untraced[collection as usize])
    }

    /// [`Marker::mark_buffer`], for several threads at once.
    #[inline]
    pub fn mark_buffer_atomically(&self, collection: Collection, inside: Address) {
        self.arena.mark_atomically(collection, inside);
    }

    #[inline]
    pub fn is_marked(&self, collection: Collection, inside: Address) -> bool {
        self.arena.is_marked(collection, inside)
    }

    /// Whether the slot is old and not condemned.
    #[inline]
    pub fn has_survived(&self, inside: Address) -> bool {
        let has_survived = |index| self.arena.has_survived(index, self.arena.page(index).slot_at(inside));
        self.arena.owner_of(inside).is_some_and(has_survived)
    }

    /// See [`Tables::keep`].
    pub fn keep(&self, inside: Address) {
        self.arena.keep(inside);
    }

    /// The objects that the major marking has reached, and has yet to trace in full.
    pub fn untraced(&self) -> impl Iterator<Item = Address> {
        let Untraced { objects, parts } = &self.untraced[Collection::Major as usize];
        objects.iter().copied().chain(parts.iter().map(|part| part.owner))
    }

    /// Forgets a major marking that is not complete.
    pub fn abandon_marking(&mut self) {
        self.untraced = Default::default();
        self.arena.forget_reached();
    }
}
