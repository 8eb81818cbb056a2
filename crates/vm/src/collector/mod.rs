//! The VM's side of a collection: roots, and the order of its phases.
//!
//! Invariant: an object with the `OLD` bit refers only to marked objects, apart from the dirty cards of
//! a carded Array or Hash. The barrier clears the bit and lists the object, and tracing sets it again.

mod compact;
mod inspect;
mod stacks;
mod trace;
mod weak;

pub use compact::CompactionReport;
pub use inspect::{AllocationSite, Footprint};
pub(crate) use stacks::wipe_dead_machine_stack;
pub(crate) use trace::Pass;
pub use trace::Visitor;
pub use weak::Survivor;

use crate::context::Context;
use crate::object::{Header, Object};
use crate::vm::Inner;
use crate::{Class, Gc, Interrupt, Vm};
use boule_heap::{Collection, Evacuation, Tracer};
use rustc_hash::FxHashMap;
use std::time::{Duration, Instant};
use trace::ObjectTracer;

#[derive(Clone, Copy, Debug)]
pub struct CollectionRecord {
    pub collection: Collection,
    /// The program asked for it.
    pub by_program: bool,
    pub pause: Duration,
}

#[derive(Default)]
pub struct Collector {
    pub disabled: bool,
    /// Major collections wait for the program to ask, unless the heap is at its limit.
    pub defers_major: bool,
    /// Check the invariant after every collection, and poison what died.
    pub verify: bool,
    /// Compact when a major collection leaves many pages half empty.
    pub auto_compact: bool,
    pub verified_collections: u64,
    pub compactions: u64,
    pub moved_objects: u64,
    pub latest_compaction: CompactionReport,
    pub time: Duration,
    pub longest_pause: Duration,
    pub latest: Option<CollectionRecord>,
    latest_end: Option<Instant>,
    pub(crate) remembered: Inner<Vec<Object>>,
    pub(crate) carded: Inner<Vec<Object>>,
    pub(crate) contexts_run: Inner<Vec<Gc<Context>>>,
    /// Records with a destructor.
    pub(crate) young_owners: Inner<Vec<Object>>,
    old_owners: Vec<Object>,
    /// A minor collection keeps these, so that tracing an instance need not mark its class.
    pub(crate) young_classes: Inner<Vec<Class>>,
    pub(crate) young_extras: Inner<Vec<Object>>,
    pub(crate) young_strings: Inner<Vec<u64>>,
    pub(crate) traces_allocations: bool,
    pub(crate) profiler: Inner<Option<Box<crate::profiler::Profiler>>>,
    allocation_sites: Inner<FxHashMap<Object, AllocationSite>>,
}

impl Vm {
    /// Collects now, even if collection is disabled.
    pub fn collect(&mut self, collection: Collection) {
        self.pause(collection, true, |vm| vm.collect_and_tidy(collection));
    }

    /// A major collection, after which every object that can moves to the pool that fits it.
    pub fn compact(&mut self, evacuation: Evacuation) -> CompactionReport {
        self.pause(Collection::Major, true, |vm| vm.collect_and_move(evacuation));
        self.collector.latest_compaction.clone()
    }

    pub fn is_major_collection_due(&self) -> bool {
        self.heap().due_collection() == Collection::Major
    }

    /// The collection that allocation has asked for.
    pub(crate) fn collect_when_due(&mut self) {
        let is_deferred = self.collector.defers_major && !self.heap().is_exhausted();
        let collection = if is_deferred { Collection::Minor } else { self.heap().due_collection() };
        self.pause(collection, false, |vm| vm.collect_and_tidy(collection));
        if collection == Collection::Major && self.heap().is_exhausted() {
            self.interrupts.request(Interrupt::OutOfMemory);
        }
    }

    #[inline(never)]
    fn pause(&mut self, collection: Collection, by_program: bool, work: impl FnOnce(&mut Self)) {
        let started = Instant::now();
        self.leave_context(|vm| {
            vm.heap().stop_allocation();
            vm.scan_stacks(collection);
            work(vm);
            if by_program && collection == Collection::Major {
                vm.heap().release_free_pages();
            }
        });
        let (pause, collector) = (started.elapsed(), &mut self.collector);
        collector.time += pause;
        collector.longest_pause = collector.longest_pause.max(pause);
        collector.latest = Some(CollectionRecord { collection, by_program, pause });
        let previous_end = collector.latest_end.replace(started + pause);
        let cycle = previous_end.map_or(Duration::MAX, |end| started + pause - end).max(Duration::from_nanos(1));
        self.heap().count_collection(collection, if by_program { 0.0 } else { pause.div_duration_f32(cycle) });
        (self.hooks.after_collection)(self);
    }

    #[inline(never)]
    fn collect_and_tidy(&mut self, collection: Collection) {
        let is_major = collection == Collection::Major;
        if is_major && self.gc_stress() {
            return self.collect_and_move(Evacuation::Everything);
        }
        self.mark_and_free(collection, &mut Pass::Plain);
        if is_major && self.collector.auto_compact && self.heap().is_fragmented() {
            self.collect_and_move(Evacuation::Sparse);
        }
    }

    fn mark_and_free(&mut self, collection: Collection, pass: &mut Pass) {
        self.heap().start_marking(collection);
        let mut tracer = ObjectTracer::new(self, collection == Collection::Major, pass);
        let remembered = std::mem::take(self.collector.remembered.edit());
        let carded = std::mem::take(self.collector.carded.edit());
        if collection == Collection::Minor {
            carded
                .into_iter()
                .for_each(|owner| owner.trace_cards(self, &mut tracer.visitor(&mut self.heap().marker())));
            remembered.iter().for_each(|object| tracer.trace(object.address(), &mut self.heap().marker()));
            tracer.visitor(&mut self.heap().marker()).visit(self.collector.young_classes.edit());
        }
        self.trace_roots(&mut tracer.visitor(&mut self.heap().marker()));
        self.heap().marker().drain(&mut tracer);
        if collection == Collection::Major {
            self.sweep_compiled(&mut tracer.visitor(&mut self.heap().marker()));
            self.sweep_symbols(&mut tracer.visitor(&mut self.heap().marker()));
        }
        tracer.purge_weak_sites();
        if self.collector.verify {
            self.verify_heap();
        }
        self.purge_weak_references(collection);
        if self.collector.verify {
            self.heap().poison_dead_slots(collection);
        }
        self.heap().finish_collection(collection);
    }

    /// Traces every marked object again. Anything that this marks was missed: by a barrier, or a `Trace`.
    fn verify_heap(&mut self) {
        let (pass, marked) = (&mut Pass::Plain, self.heap().marked_slots());
        let mut tracer = ObjectTracer::new(self, true, pass);
        for address in self.heap().marked_objects().collect::<Vec<_>>() {
            let (header, mut marker) = (Object::at(address).header(), self.heap().marker());
            assert!(header.has(Header::OLD), "heap verification: a marked {:?} is not old", header.kind());
            tracer.trace(address, &mut marker);
            if let Some(lost) = marker.untraced().map(|missed| Object::at(missed).header()) {
                panic!(
                    "heap verification: a {:?} of class {} refers to an unmarked object, {lost:x?}",
                    header.kind(),
                    header.class_id()
                );
            }
        }
        assert_eq!(self.heap().marked_slots(), marked, "heap verification: a live object's buffer is unmarked");
        self.collector.verified_collections += 1;
    }

    /// Every record of a type that has a destructor, some perhaps dead: only their own data may be used.
    pub fn owning_records<T: crate::Record>(&self) -> Vec<Gc<T>> {
        let owners = self.collector.young_owners.edit().iter().chain(&self.collector.old_owners);
        owners.filter_map(|&object| crate::Value::from(object).as_record()).collect()
    }

    /// Makes collections very frequent, and has the major ones move all they can.
    pub fn set_gc_stress(&self, stress: bool) {
        self.heap().set_stress(stress);
    }

    pub fn gc_stress(&self) -> bool {
        self.heap().is_stressed()
    }
}
