//! What belongs to the threads that take turns under one lock: a heap, and the caches that go with it.
//!
//! There is one realm, which all Ractors share.

use crate::Vm;
use crate::call::{KindCache, MethodCache};
use crate::collector::{Collector, Control, WeakSites};
use crate::context::{Context, Spares};
use crate::guarded::Guarded;
use crate::interrupt::Doorbell;
use crate::object::{Barrier, Destructors, ExtrasTable, RecentKeys, States};
use crate::profiler::Profiler;
use crate::thread::Lock;
use crate::trace::Tracing;
use boule_heap::{Cursors, Runs};
use std::cell::{Cell, OnceCell};

pub(crate) struct Realm {
    pub tracing: Tracing,
    pub collector: Box<dyn Collector>,
    pub runs: Guarded<Runs>,
    pub barrier: Barrier,
    pub weak_sites: WeakSites,
    pub destructors: Destructors,
    pub extras: ExtrasTable,
    pub control: Control,
    pub states: States,
    /// The contexts that have run since their stacks were last scanned.
    pub contexts_run: Guarded<Vec<crate::Gc<Context>>>,
    /// Made for the first profile, and kept: compiled code names its allocations from then on.
    pub profiler: OnceCell<Box<Guarded<Profiler>>>,
    pub method_cache: Box<MethodCache>,
    pub kind_cache: KindCache,
    pub recent_keys: RecentKeys,
    /// A forked child gets a new one.
    pub lock: Cell<&'static Lock>,
    pub doorbell: Doorbell,
    /// The heap's cursors, from when one thread lets go of the lock until the next has it.
    pub parked_cursors: Guarded<Cursors>,
    /// Those of threads that have ended. None is ever freed, since the doorbell may still be ringing it.
    pub idle_vms: Guarded<Vec<&'static mut Vm>>,
    pub spare_stacks: Spares,
}

impl Realm {
    /// The calling thread holds its lock.
    pub fn new(collector: Box<dyn Collector>) -> Self {
        Self {
            tracing: Default::default(),
            collector,
            runs: Default::default(),
            barrier: Default::default(),
            weak_sites: Default::default(),
            destructors: Default::default(),
            extras: Default::default(),
            control: Default::default(),
            states: Default::default(),
            contexts_run: Default::default(),
            profiler: Default::default(),
            method_cache: MethodCache::new(),
            kind_cache: KindCache::new(),
            recent_keys: Default::default(),
            lock: Cell::new(Lock::held()),
            doorbell: Default::default(),
            parked_cursors: Default::default(),
            idle_vms: Default::default(),
            spare_stacks: Default::default(),
        }
    }
}
