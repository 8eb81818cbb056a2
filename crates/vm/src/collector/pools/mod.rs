//! Boule's own collector: size pools, generational by sticky marks, with major collections in slices (`cycle`). Each realm
//! has a `share` of them.

mod compact;
mod cycle;
mod empty;
mod share;
mod tracer;

pub use compact::CompactionReport;

use super::{Collector, Request};
use crate::Vm;
use crate::guarded::Guarded;
use boule_heap::{Collection, Heap};
use cycle::Cycle;
use share::Share;
use std::sync::Mutex;

pub struct Pools {
    /// Used under `lock`, or else while the world is stopped.
    heap: Guarded<Heap>,
    lock: Mutex<()>,
    /// It changes only while the world is stopped.
    cycle: Cycle,
    shares: Mutex<Vec<&'static Share>>,
}

impl Pools {
    /// The main realm's collector, or `None` without enough address space. More live data than `most_bytes` raises
    /// `NoMemoryError`.
    pub fn start(most_bytes: Option<usize>) -> Option<&'static dyn Collector> {
        let (heap, lock, shares) = (Guarded::new(Heap::new(most_bytes)?), Mutex::default(), Mutex::default());
        let pools = &*Box::leak(Box::new(Self { heap, lock, cycle: Cycle::default(), shares }));
        Some(pools.add_share(|heap| heap.budget.clone()))
    }

    /// Once the heap has recalled every nursery.
    fn collect(&self, vm: &Vm, request: Request) -> Collection {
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
}
