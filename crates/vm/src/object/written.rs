//! The write barrier's slow half: listing the old objects that have been given references.
//!
//! An Array or Hash with a large buffer stays old instead, so that each store comes here and only its place is listed.

use crate::guarded::Guarded;
use crate::value::{Flag, Header, Object};
use crate::{Value, Vm};
use boule_heap::{Address, LARGEST_SLOT, Part};
use rustc_hash::FxHashSet;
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
    /// What has been traced for a minor marking already, and that the major one in progress has yet to hear of.
    for_marking: Guarded<(FxHashSet<Address>, Vec<Part>)>,
}

/// The part that a thread has written last. It is not listed yet, so that compiled code can add the next word to it.
#[derive(Default)]
#[repr(C)]
pub struct LatestPart {
    /// Zero if there is none.
    pub owner: Cell<Address>,
    pub end: Cell<Address>,
    start: Cell<Address>,
}

impl LatestPart {
    #[inline]
    fn get(&self) -> Part {
        Part { owner: self.owner.get(), range: self.start.get()..self.end.get() }
    }

    #[inline]
    fn set(&self, part: Part) {
        self.owner.set(part.owner);
        self.start.set(part.range.start);
        self.end.set(part.range.end);
    }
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

impl Vm {
    /// Before a collection, and before the thread lets go of the lock.
    #[inline]
    pub(crate) fn list_latest_part(&self) {
        if self.latest_part.owner.get() != 0 {
            self.realm.barrier.written.write().parts.push(self.latest_part.get());
            self.latest_part.owner.set(0);
        }
    }

    /// That of every realm.
    pub(crate) fn take_written(&self) -> Written {
        let mut all = self.take_own_written();
        for vm in self.realms() {
            let (mut written, (objects, mut parts)) = (vm.take_own_written(), vm.realm.barrier.for_marking.take());
            all.objects.extend(written.objects.into_iter().chain(objects));
            all.parts.append(&mut written.parts);
            all.parts.append(&mut parts);
        }
        all
    }

    pub(crate) fn keep_for_marking(&self, mut written: Written) {
        if self.gc().lists_old_values.get() {
            let (objects, parts) = &mut *self.realm.barrier.for_marking.write();
            objects.extend(written.objects);
            parts.append(&mut written.parts);
        }
    }

    /// The barrier for a record that has a lock of its own, and has been given values that are published.
    pub fn note_handed_over(&self, record: Value) {
        match record.as_object().filter(|record| record.header().has(Header::OLD)) {
            Some(record) if self.takes_turns() => self.remember(record),
            Some(record) => self.keep_for_marking(Written { objects: vec![record.address()], parts: Vec::new() }),
            None => {}
        }
    }

    pub(crate) fn take_own_written(&self) -> Written {
        self.list_latest_part();
        let mut written = self.realm.barrier.written.take();
        let is_long = |part: &mut Part| part.range.len() > Written::SHORT_PART_BYTES;
        let mut long: Vec<Part> = written.parts.extract_if(.., is_long).collect();
        long.sort_unstable_by_key(|part| (part.owner, part.range.start));
        long.dedup_by(|later, earlier| absorb(earlier, later));
        written.parts.append(&mut long);
        written
    }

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
        owner.claim_if_shared();
        owner.set_flag(Flag::Old, false);
        self.realm.barrier.written.write().objects.push(owner.address());
    }
}

impl Object {
    /// Notes that part of this old object's contents, which take at least `all_bytes`, may now refer to anything.
    #[inline(never)]
    pub(super) fn remember_part(self, vm: &Vm, range: Range<Address>, all_bytes: usize) {
        if all_bytes <= LARGEST_SLOT {
            return vm.remember(self);
        }
        let (part, mut latest) = (Part { owner: self.address(), range }, vm.latest_part.get());
        if absorb(&mut latest, &part) {
            return vm.latest_part.set(latest);
        }
        let listed = vm.realm.barrier.written.read().parts.len();
        if listed >= MOST_PARTS {
            return vm.remember(self);
        }
        vm.list_latest_part();
        vm.latest_part.set(part);
        if (listed + 1).is_multiple_of(PARTS_COUNTED_AT_ONCE) {
            vm.note_outside_bytes(PARTS_COUNTED_AT_ONCE * size_of::<Part>());
        }
    }

    /// [`Object::remember_part`] for a part that now holds these values.
    #[inline]
    pub(super) fn remember_values(self, vm: &Vm, range: Range<Address>, all_bytes: usize, values: &[Value]) {
        let is_old = |value: &Value| value.as_object().is_none_or(|object| object.header().has(Header::OLD));
        if all_bytes <= LARGEST_SLOT || vm.gc().lists_old_values.get() || !values.iter().all(is_old) {
            self.remember_part(vm, range, all_bytes);
        }
    }
}
