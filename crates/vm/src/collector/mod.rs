//! The VM's side of collecting: pauses, roots, tracing and weak tables. `interface` says what a collector does with them,
//! and `pools` is Boule's own.

mod foreign;
mod inspect;
mod interface;
mod pause;
mod pools;
mod publish;
mod sharing;
mod stacks;
mod trace;
mod verify;
mod warmup;
mod weak;

pub use inspect::{AllocationSite, AllocationWatcher, Footprint, PoolStatistics};
pub use interface::{Activity, Collector, Detail, Program, Request, Statistics};
pub(crate) use pause::Rhythm;
pub use pools::{CompactionReport, Pools};
pub(crate) use weak::WeakSites;

use crate::Vm;
use crate::shared::{Shared, SharedCell};
use crate::value::Object;
use boule_heap::{Budget, Collection};
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

#[derive(Clone, Copy, Debug)]
pub struct CollectionRecord {
    pub collection: Collection,
    /// The program asked for it.
    pub by_program: bool,
    pub pause: Duration,
}

/// A count that realms add to side by side.
#[derive(Default)]
pub struct Total(AtomicU64);

impl Total {
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    fn add(&self, more: u64) {
        self.0.fetch_add(more, Relaxed);
    }
}

/// The same, of nanoseconds.
#[derive(Default)]
pub struct TotalTime(Total);

impl TotalTime {
    pub fn get(&self) -> Duration {
        Duration::from_nanos(self.0.get())
    }
}

/// The settings that programs give the collector, and what it has done. The plain cells change only while the world is stopped.
#[derive(Default)]
pub struct Control {
    pub disabled: SharedCell<bool>,
    /// Major collections wait for the program to ask, unless the heap is at its limit.
    pub defers_major: SharedCell<bool>,
    /// Check the invariants in every pause, and poison what died.
    pub verify: SharedCell<bool>,
    /// Compact when a major collection leaves many pages half empty.
    pub auto_compact: SharedCell<bool>,
    /// Every collection is to be of the whole heap, so that [`crate::Hooks::after_collection`] hears of it.
    pub is_profiled: SharedCell<bool>,
    is_stressed: SharedCell<bool>,
    /// Each pause counts as one collection.
    pub minor_collections: Total,
    pub major_collections: Total,
    pub verified_collections: Total,
    pub compactions: Cell<u64>,
    pub moved_objects: Cell<u64>,
    latest_compaction: Shared<CompactionReport>,
    pub time: TotalTime,
    /// The part of that which came after a major marking was complete.
    pub sweeping_time: Cell<Duration>,
    pub longest_pause: TotalTime,
    pub latest: Cell<Option<CollectionRecord>>,
    /// A marking or a compaction is in progress, which must hear of references to old objects too.
    pub(crate) lists_old_values: Cell<bool>,
    /// Weak tables may still have entries for what a major marking has found dead.
    is_purging: Cell<bool>,
    /// How many major markings have been completed.
    purges: Cell<u64>,
    /// A bit for each [`AllocationWatcher`].
    allocation_watchers: SharedCell<u8>,
    /// Weak.
    allocation_sites: Shared<FxHashMap<Object, AllocationSite>>,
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

    fn note_pause(&self, collection: Collection, pause: Duration) {
        self.time.0.add(pause.as_nanos() as u64);
        self.longest_pause.0.0.fetch_max(pause.as_nanos() as u64, Relaxed);
        self.verified_collections.add(self.verify.get().into());
        match collection {
            Collection::Minor => self.minor_collections.add(1),
            Collection::Major => self.major_collections.add(1),
        }
    }
}

impl Vm {
    #[inline]
    pub fn gc(&self) -> &Control {
        &self.runtime.control
    }

    #[inline]
    pub fn collector(&self) -> &'static dyn Collector {
        self.realm.collector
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

    /// Every record of a type that has a destructor, some perhaps dead: only their own data may be used. They are those of
    /// every realm if the world is stopped, and otherwise those that this one has made.
    pub fn owning_records<T: crate::Record>(&self) -> Vec<crate::Gc<T>> {
        if !self.is_world_stopped() {
            return self.realm.destructors.records();
        }
        self.all_realms().flat_map(|vm| vm.realm.destructors.records()).collect()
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
