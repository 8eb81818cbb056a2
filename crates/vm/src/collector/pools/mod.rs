//! Boule's own collector: size pools, generational by sticky marks, with major collections in slices (`cycle`).

mod compact;
mod cycle;
mod empty;
mod tracer;

pub use compact::CompactionReport;

use super::{Collector, Program, Request, Statistics};
use crate::guarded::Guarded;
use boule_heap::{Address, Budget, Collection, Heap, PAGE_BYTES, POOL_COUNT, Pool, PoolCensus, Slot};
use cycle::Cycle;
use std::ops::Range;

pub struct Pools {
    heap: Guarded<Heap>,
    cycle: Cycle,
}

impl Pools {
    /// `None` without enough address space. More live data than `most_bytes` raises `NoMemoryError`.
    pub fn new(most_bytes: Option<usize>) -> Option<Self> {
        Some(Self { heap: Guarded::new(Heap::new(most_bytes)?), cycle: Cycle::default() })
    }
}

impl Collector for Pools {
    fn name(&self) -> &'static str {
        "boule"
    }

    fn take_run(&self, pool: Pool, most_slots: u32) -> Option<Range<Address>> {
        self.heap.write().take_run(pool, most_slots)
    }

    fn return_run(&self, pool: Pool, unused: Range<Address>) {
        self.heap.write().return_run(pool, unused);
    }

    fn allocate_large(&self, bytes: usize) -> Option<(Address, usize)> {
        self.heap.write().allocate_large(bytes)
    }

    fn keep_buffer(&self, start: Address) {
        self.heap.read().keep(start);
    }

    fn with_budget(&self, act: &mut dyn FnMut(&mut Budget)) {
        act(&mut self.heap.write().budget);
    }

    fn wants_collection(&self) -> bool {
        self.heap.read().budget.is_spent()
    }

    fn collect(&self, Program(vm): Program<'_>, request: Request) -> Collection {
        self.heap.write().poisons = vm.gc().verify.get();
        let purges = vm.gc().purges.get();
        match request {
            Request::Due => self.collect_due(vm, false),
            Request::BeginMajor => self.collect_due(vm, true),
            Request::Whole(Collection::Minor) => self.collect_only_young(vm),
            Request::Whole(Collection::Major) => self.collect_everything(vm, None),
            Request::Compact(evacuation) => {
                self.heap.write().disinherit();
                self.collect_everything(vm, Some(evacuation));
            }
        }
        if matches!(request, Request::Whole(Collection::Major) | Request::Compact(_)) {
            self.heap.write().release_everything();
        }
        if vm.gc().purges.get() == purges { Collection::Minor } else { Collection::Major }
    }

    fn can_compact(&self) -> bool {
        true
    }

    fn resolve(&self, address: Address) -> Option<Slot> {
        self.heap.read().resolve(address)
    }

    fn each_object(&self, visit: &mut dyn FnMut(Address)) {
        self.heap.read().objects_in_use().for_each(visit);
    }

    fn statistics(&self) -> Statistics {
        let heap = self.heap.read();
        Statistics {
            old_bytes: heap.old_bytes(),
            old_objects: heap.old_objects(),
            bytes_in_use: heap.pages_in_use() * PAGE_BYTES,
            activity: self.cycle.activity(),
        }
    }

    fn census(&self) -> [PoolCensus; POOL_COUNT] {
        self.heap.read().census()
    }

    fn inherit(&self, parent: u32) {
        self.heap.write().inherit(parent);
        self.cycle.allow_early();
    }
}
