//! The write barrier's slow half: listing the old objects that have been given references.
//!
//! An Array or Hash with a large buffer stays old instead, so that each store comes here and only its place is listed.

use crate::guarded::Guarded;
use crate::value::{Flag, Header, Object};
use crate::{Value, Vm};
use boule_heap::{Address, LARGEST_SLOT, Part};
use std::cell::Cell;
use std::ops::Range;

/// The list's memory counts towards the next collection, this many entries at a time.
const PARTS_COUNTED_AT_ONCE: usize = 4096;
/// Only where no collection can come is this reached. Objects are then listed whole.
const MOST_PARTS: usize = 1 << 18;

/// What may have come to refer to anything since the last collection.
#[derive(Default)]
pub struct Written {
    pub objects: Vec<Address>,
    pub parts: Vec<Part>,
}

impl Written {
    /// Parts longer than this never overlap.
    pub const SHORT_PART_BYTES: usize = 256;
}

#[derive(Default)]
pub(crate) struct Barrier {
    written: Guarded<Written>,
    /// A marking or a compaction is in progress, which must hear of references to old objects too.
    pub lists_old_values: Cell<bool>,
}

#[inline]
fn absorb(part: &mut Part, other: &Part) -> bool {
    let touches =
        part.owner == other.owner && other.range.start <= part.range.end && part.range.start <= other.range.end;
    if touches {
        part.range = part.range.start.min(other.range.start)..part.range.end.max(other.range.end);
    }
    touches
}

impl Barrier {
    pub fn take(&self) -> Written {
        let mut written = self.written.take();
        let is_long = |part: &mut Part| part.range.len() > Written::SHORT_PART_BYTES;
        let mut long: Vec<Part> = written.parts.extract_if(.., is_long).collect();
        long.sort_unstable_by_key(|part| (part.owner, part.range.start));
        long.dedup_by(|later, earlier| absorb(earlier, later));
        written.parts.append(&mut long);
        written
    }
}

impl Vm {
    /// Notes that `owner` may now refer to anything.
    #[inline]
    pub(crate) fn barrier(&self, owner: Object) {
        if owner.header().has(Header::OLD) {
            self.remember(owner);
        }
    }

    /// Notes that `owner` now refers to `value`.
    #[inline]
    pub(crate) fn barrier_for(&self, owner: Object, value: Value) {
        if owner.header().has(Header::OLD) && value.can_die() {
            self.remember(owner);
        }
    }

    #[inline(never)]
    pub(crate) fn remember(&self, owner: Object) {
        owner.set_flag(Flag::Old, false);
        self.realm.barrier.written.write().objects.push(owner.address());
    }
}

impl Object {
    /// Notes that part of this old object's contents, which take at least `all_bytes`, may now refer to anything.
    #[inline(never)]
    pub(super) fn remember_part(self, vm: &Vm, range: Range<Address>, all_bytes: usize) {
        let (part, mut written) = (Part { owner: self.address(), range }, vm.realm.barrier.written.write());
        let parts = &mut written.parts;
        if all_bytes <= LARGEST_SLOT || parts.len() == MOST_PARTS {
            drop(written);
            return vm.remember(self);
        }
        if !parts.last_mut().is_some_and(|last| absorb(last, &part)) {
            parts.push(part);
            if parts.len().is_multiple_of(PARTS_COUNTED_AT_ONCE) {
                vm.note_outside_bytes(PARTS_COUNTED_AT_ONCE * size_of::<Part>());
            }
        }
    }

    /// [`Object::remember_part`] for a part that now holds these values.
    #[inline]
    pub(super) fn remember_values(self, vm: &Vm, range: Range<Address>, all_bytes: usize, values: &[Value]) {
        let is_old = |value: &Value| value.as_object().is_none_or(|object| object.header().has(Header::OLD));
        if all_bytes <= LARGEST_SLOT || vm.realm.barrier.lists_old_values.get() || !values.iter().all(is_old) {
            self.remember_part(vm, range, all_bytes);
        }
    }
}
