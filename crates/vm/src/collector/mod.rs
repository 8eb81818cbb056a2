//! The VM's side of a collection: roots, and the order of its phases.
//!
//! Invariant: an object with the `OLD` bit refers only to marked objects, apart from the dirty cards of
//! a carded Array or Hash. The barrier clears the bit and lists the object, and tracing sets it again.

mod compact;
mod foreign;
mod inspect;
mod stacks;
mod trace;
mod weak;

pub use compact::CompactionReport;
pub use inspect::{AllocationSite, AllocationWatcher, Footprint};

use crate::guarded::Guarded;
use crate::object::Pass;
use crate::value::{Header, Object};
use crate::{Interrupt, Symbol, Value, Vm};
use boule_heap::{Collection, Evacuation, Tracer};
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::time::{Duration, Instant};
use trace::ObjectTracer;

/// A major collection may come early once the program has run this many times as long as the last one took.
const RUN_PER_MAJOR_PAUSE: u32 = 50;

#[derive(Clone, Copy, Debug)]
pub struct CollectionRecord {
    pub collection: Collection,
    /// The program asked for it.
    pub by_program: bool,
    pub pause: Duration,
}

/// The collector's settings, and what it has done.
#[derive(Default)]
pub struct Collector {
    pub disabled: Cell<bool>,
    /// Major collections wait for the program to ask, unless the heap is at its limit.
    pub defers_major: Cell<bool>,
    /// Check the invariant after every collection, and poison what died.
    pub verify: Cell<bool>,
    /// Compact when a major collection leaves many pages half empty.
    pub auto_compact: Cell<bool>,
    pub verified_collections: Cell<u64>,
    pub compactions: Cell<u64>,
    pub moved_objects: Cell<u64>,
    latest_compaction: Guarded<CompactionReport>,
    pub time: Cell<Duration>,
    pub longest_pause: Cell<Duration>,
    pub latest: Cell<Option<CollectionRecord>>,
    latest_end: Cell<Option<Instant>>,
    /// From when on there is time to spare for a major collection.
    next_early_major: Cell<Option<Instant>>,
    /// A bit for each [`AllocationWatcher`].
    allocation_watchers: Cell<u8>,
    /// Weak.
    allocation_sites: Guarded<FxHashMap<Object, AllocationSite>>,
}

impl Collector {
    pub(crate) fn traces_allocations(&self) -> bool {
        self.allocation_watchers.get() != 0
    }

    pub fn latest_compaction(&self) -> CompactionReport {
        self.latest_compaction.read().clone()
    }

    /// Gives the pause's share of the time since the last one ended.
    fn note_pause(&self, started: Instant, record: CollectionRecord) -> f32 {
        let (pause, ended) = (record.pause, started + record.pause);
        self.time.update(|time| time + pause);
        self.longest_pause.update(|longest| longest.max(pause));
        self.latest.set(Some(record));
        if record.collection == Collection::Major {
            self.next_early_major.set(Some(ended + pause * RUN_PER_MAJOR_PAUSE));
        }
        let cycle = self.latest_end.replace(Some(ended)).map_or(Duration::MAX, |previous| ended - previous);
        pause.div_duration_f32(cycle.max(Duration::from_nanos(1)))
    }
}

impl Vm {
    #[inline]
    pub fn collector(&self) -> &Collector {
        &self.realm.collector
    }

    /// Collects now, even if collection is disabled.
    pub fn collect(&mut self, collection: Collection) {
        self.pause(collection, true, |vm| vm.collect_and_tidy(collection));
    }

    /// A major collection, after which every object that can moves to the pool that fits it.
    pub fn compact(&mut self, evacuation: Evacuation) -> CompactionReport {
        self.pause(Collection::Major, true, |vm| vm.collect_and_move(evacuation));
        self.collector().latest_compaction()
    }

    pub fn is_major_collection_due(&self) -> bool {
        self.heap().due_collection(false) == Collection::Major
    }

    /// The collection that allocation has asked for.
    pub(crate) fn collect_when_due(&mut self) {
        let is_deferred = self.collector().defers_major.get() && !self.heap().is_exhausted();
        let has_time = self.collector().next_early_major.get().is_some_and(|next| next <= Instant::now());
        let collection = if is_deferred { Collection::Minor } else { self.heap().due_collection(has_time) };
        self.pause(collection, false, |vm| vm.collect_and_tidy(collection));
        if collection == Collection::Major && self.heap().is_exhausted() {
            self.interrupts.request(Interrupt::OutOfMemory);
        }
    }

    #[inline(never)]
    fn pause(&mut self, collection: Collection, by_program: bool, work: impl FnOnce(&mut Self)) {
        let (started, extensions) = (Instant::now(), self.hooks().extensions);
        if let Some(extensions) = extensions {
            (extensions.before_collection)(self);
        }
        self.leave_context(|vm| {
            vm.heap_mut().stop_allocation(&vm.cursors);
            vm.scan_stacks(collection);
            work(vm);
            if by_program && collection == Collection::Major {
                vm.heap_mut().release_free_pages();
            }
        });
        let share =
            self.collector().note_pause(started, CollectionRecord { collection, by_program, pause: started.elapsed() });
        self.heap_mut().count_collection(collection, if by_program { 0.0 } else { share });
        (self.hooks().after_collection)(self);
        if let Some(extensions) = extensions {
            (extensions.after_collection)(self);
        }
    }

    #[inline(never)]
    fn collect_and_tidy(&mut self, collection: Collection) {
        let is_major = collection == Collection::Major;
        if is_major && self.gc_stress() && !self.has_extensions() {
            return self.collect_and_move(Evacuation::Everything);
        }
        self.mark_and_free(collection, &mut Pass::Plain);
        if is_major && self.collector().auto_compact.get() && self.heap().is_fragmented() {
            self.collect_and_move(Evacuation::Sparse);
        }
    }

    /// All of it under one borrow of the heap: whatever is traced reaches that through its visitor.
    fn mark(&self, collection: Collection, pass: &mut Pass) {
        let mut heap = self.heap_mut();
        heap.start_marking(collection);
        let (marker, mut tracer) = (&mut heap.marker(), ObjectTracer::new(self, collection == Collection::Major, pass));
        let (written, carded) = (self.realm.written.whole.take(), self.realm.written.carded.take());
        if collection == Collection::Minor {
            carded.into_iter().for_each(|owner| owner.trace_cards(&mut tracer.visitor(marker)));
            written.iter().for_each(|object| tracer.trace(object.address(), marker));
        }
        self.trace_roots(&mut tracer.visitor(marker));
        tracer.finish(marker);
        if collection == Collection::Major {
            self.sweep_compiled(&mut tracer.visitor(marker));
            Symbol::sweep(|spelling, is_pinned| {
                if is_pinned {
                    marker.mark_buffer(spelling);
                }
                marker.is_marked(spelling)
            });
        }
        tracer.purge_weak_sites(|value: Value| marker.is_marked(value.bits() as usize));
    }

    fn mark_and_free(&mut self, collection: Collection, pass: &mut Pass) {
        self.mark(collection, pass);
        if self.collector().verify.get() {
            self.verify_heap();
        }
        self.purge_weak_references(collection);
        if self.collector().verify.get() {
            self.heap_mut().poison_dead_slots(collection);
        }
        self.heap_mut().finish_collection(collection);
    }

    /// Traces every marked object again. Anything that this marks was missed: by a barrier, or a `Trace`.
    fn verify_heap(&mut self) {
        let mut heap = self.heap_mut();
        let (pass, marked) = (&mut Pass::Plain, heap.marked_slots());
        let mut tracer = ObjectTracer::new(self, true, pass);
        // SAFETY: a marked slot is in use.
        let header_at = |address| unsafe { Object::at(address) }.header();
        for address in heap.marked_objects().collect::<Vec<_>>() {
            let (header, mut marker) = (header_at(address), heap.marker());
            assert!(header.has(Header::OLD), "heap verification: a marked {:?} is not old", header.kind());
            tracer.trace(address, &mut marker);
            while tracer.visitor(&mut marker).visit_postponed() {}
            if let Some(lost) = marker.untraced().map(header_at) {
                panic!(
                    "heap verification: a {:?} of class {} refers to an unmarked object, {lost:x?}",
                    header.kind(),
                    header.class_id()
                );
            }
        }
        assert_eq!(heap.marked_slots(), marked, "heap verification: a live object's buffer is unmarked");
        self.collector().verified_collections.update(|count| count + 1);
    }

    /// Every record of a type that has a destructor, some perhaps dead: only their own data may be used.
    pub fn owning_records<T: crate::Record>(&self) -> Vec<crate::Gc<T>> {
        self.realm.destructors.records()
    }

    /// Makes collections very frequent, and has the major ones move all they can.
    pub fn set_gc_stress(&self, stress: bool) {
        self.heap_mut().set_stress(stress);
    }

    pub fn gc_stress(&self) -> bool {
        self.heap().is_stressed()
    }
}
