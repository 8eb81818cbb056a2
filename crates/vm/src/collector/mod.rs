//! The VM's side of collecting: pauses, roots, tracing and weak tables. `interface` says what a collector does with them,
//! and `pools` is Boule's own.

mod foreign;
mod inspect;
mod interface;
mod pools;
mod sharing;
mod stacks;
mod trace;
mod verify;
mod warmup;
mod weak;

pub use inspect::{AllocationSite, AllocationWatcher, Footprint, PoolStatistics};
pub use interface::{Activity, Collector, Detail, Program, Request, Statistics};
pub use pools::{CompactionReport, Pools};
pub(crate) use weak::WeakSites;

use crate::guarded::Guarded;
use crate::value::Object;
use crate::{Interrupt, Vm};
use boule_heap::{Budget, Collection};
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug)]
pub struct CollectionRecord {
    pub collection: Collection,
    /// The program asked for it.
    pub by_program: bool,
    pub pause: Duration,
}

/// The settings that programs give the collector, and what it has done.
#[derive(Default)]
pub struct Control {
    pub disabled: Cell<bool>,
    /// Major collections wait for the program to ask, unless the heap is at its limit.
    pub defers_major: Cell<bool>,
    /// Check the invariants in every pause, and poison what died.
    pub verify: Cell<bool>,
    /// Compact when a major collection leaves many pages half empty.
    pub auto_compact: Cell<bool>,
    is_stressed: Cell<bool>,
    /// Each pause counts as one collection.
    pub minor_collections: Cell<u64>,
    pub major_collections: Cell<u64>,
    pub verified_collections: Cell<u64>,
    pub compactions: Cell<u64>,
    pub moved_objects: Cell<u64>,
    latest_compaction: Guarded<CompactionReport>,
    pub time: Cell<Duration>,
    /// The part of that which came after a major marking was complete.
    pub sweeping_time: Cell<Duration>,
    pub longest_pause: Cell<Duration>,
    pub latest: Cell<Option<CollectionRecord>>,
    latest_end: Cell<Option<Instant>>,
    /// From then until the pause in progress.
    interval: Cell<Duration>,
    /// Weak tables may still have entries for what a major marking has found dead.
    is_purging: Cell<bool>,
    /// How many major markings have been completed.
    purges: Cell<u64>,
    /// A bit for each [`AllocationWatcher`].
    allocation_watchers: Cell<u8>,
    /// Weak.
    allocation_sites: Guarded<FxHashMap<Object, AllocationSite>>,
}

impl Control {
    pub(crate) fn traces_allocations(&self) -> bool {
        self.allocation_watchers.get() != 0
    }

    pub fn latest_compaction(&self) -> CompactionReport {
        self.latest_compaction.read().clone()
    }

    pub fn collections(&self) -> u64 {
        self.minor_collections.get() + self.major_collections.get()
    }

    fn note_pause(&self, started: Instant, record: CollectionRecord) {
        self.time.update(|time| time + record.pause);
        self.longest_pause.update(|longest| longest.max(record.pause));
        self.latest.set(Some(record));
        self.latest_end.set(Some(started + record.pause));
        self.verified_collections.update(|count| count + u64::from(self.verify.get()));
        match record.collection {
            Collection::Minor => self.minor_collections.update(|count| count + 1),
            Collection::Major => self.major_collections.update(|count| count + 1),
        }
    }
}

impl Vm {
    #[inline]
    pub fn gc(&self) -> &Control {
        &self.realm.control
    }

    #[inline]
    pub fn collector(&self) -> &'static dyn Collector {
        &*self.realm.collector
    }

    pub(crate) fn with_budget<T: Default>(&self, mut act: impl FnMut(&mut Budget) -> T) -> T {
        let mut result = T::default();
        self.collector().with_budget(&mut |budget| result = act(budget));
        result
    }

    /// Collects now, even if collection is disabled.
    pub fn collect(&mut self, collection: Collection) {
        self.pause(Request::Whole(collection));
    }

    pub fn is_major_collection_due(&self) -> bool {
        let Statistics { old_bytes, activity, .. } = self.collector().statistics();
        activity == Activity::None && self.with_budget(|budget| budget.is_major_due(old_bytes, false))
    }

    /// The collection that allocation has asked for.
    pub(crate) fn collect_when_due(&mut self) {
        if self.pause(Request::Due) == Collection::Major {
            let Statistics { old_bytes, activity, .. } = self.collector().statistics();
            if activity == Activity::None && self.with_budget(|budget| budget.is_exhausted(old_bytes)) {
                self.interrupts.request(Interrupt::OutOfMemory);
            }
        }
    }

    /// Stops the program for the collector, even if collection is disabled.
    #[inline(never)]
    pub fn pause(&mut self, request: Request) -> Collection {
        let (started, extensions) = (Instant::now(), self.hooks().extensions);
        self.gc().interval.set(self.gc().latest_end.get().map_or(Duration::MAX, |end| started - end));
        if let Some(extensions) = extensions {
            (extensions.before_collection)(self);
        }
        let collection = self.leave_context(|vm| {
            vm.end_runs();
            vm.realm.runs.write().note_collection();
            vm.collector().collect(Program(vm), request)
        });
        let record = CollectionRecord { collection, by_program: request != Request::Due, pause: started.elapsed() };
        self.gc().note_pause(started, record);
        (self.hooks().after_collection)(self);
        if let Some(extensions) = extensions {
            (extensions.after_collection)(self);
        }
        collection
    }

    /// Every record of a type that has a destructor, some perhaps dead: only their own data may be used.
    pub fn owning_records<T: crate::Record>(&self) -> Vec<crate::Gc<T>> {
        self.realm.destructors.records()
    }

    /// Makes collections very frequent and their slices tiny, and has the major ones move all they can.
    pub fn set_gc_stress(&self, stress: bool) {
        self.gc().is_stressed.set(stress);
        self.with_budget(|budget| budget.set_stress(stress));
    }

    pub fn gc_stress(&self) -> bool {
        self.gc().is_stressed.get()
    }
}
