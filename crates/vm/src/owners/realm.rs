//! What belongs to the threads that take turns under one lock, which are those of one Ractor: young objects, and caches.

use crate::call::{KindCache, MethodCache};
use crate::collector::{Collector, Rhythm, WeakSites};
use crate::context::{Context, Spares};
use crate::global::LocalGlobals;
use crate::guarded::Guarded;
use crate::interrupt::Doorbell;
use crate::object::{Barrier, Destructors, OwnExtras, RecentKeys, ShapeTree, Shapes, States};
use crate::thread::{Lock, Standing};
use crate::warning::Category;
use crate::{Gc, Vm};
use boule_heap::Runs;
use std::cell::{Cell, OnceCell};
use std::collections::VecDeque;

pub(crate) struct Realm {
    pub collector: &'static dyn Collector,
    pub shapes: Shapes,
    pub runs: Guarded<Runs>,
    pub barrier: Barrier,
    pub weak_sites: WeakSites,
    pub destructors: Destructors,
    pub extras: OwnExtras,
    pub rhythm: Rhythm,
    pub states: States,
    pub globals: LocalGlobals,
    /// The contexts that have run since their stacks were last scanned.
    pub contexts_run: Guarded<Vec<Gc<Context>>>,
    /// Those that it has scanned alone: in the collection in progress, and since the whole heap was last collected.
    pub contexts_newly_scanned: Guarded<Vec<Gc<Context>>>,
    pub contexts_partly_scanned: Guarded<Vec<Gc<Context>>>,
    pub method_cache: Box<MethodCache>,
    pub kind_cache: KindCache,
    pub seen_lookup_changes: Cell<u64>,
    pub recent_keys: RecentKeys,
    /// Spares it the table's locks while it runs beside others. They are all old.
    pub recent_interned: RecentKeys,
    /// Whole messages, from where no Ruby code could run.
    pub deferred_warnings: Guarded<VecDeque<(String, Option<Category>)>>,
    /// A forked child gets a new one.
    pub lock: Cell<&'static Lock>,
    pub doorbell: Doorbell,
    pub standing: Standing,
    pub(super) deputy: OnceCell<&'static Vm>,
    /// The first of those of threads that have ended. None is ever freed, since the doorbell may still be ringing it. The list
    /// changes outside the world, so each step leaves it whole for a fork.
    pub idle_vm: Cell<Option<&'static mut Vm>>,
    pub spare_stacks: Spares,
}

impl Realm {
    pub fn new(collector: &'static dyn Collector, shapes: &'static ShapeTree, lock: &'static Lock) -> &'static Self {
        Box::leak(Box::new(Self {
            collector,
            shapes: Shapes::new(shapes),
            runs: Default::default(),
            barrier: Default::default(),
            weak_sites: Default::default(),
            destructors: Default::default(),
            extras: Default::default(),
            rhythm: Default::default(),
            states: Default::default(),
            globals: Default::default(),
            contexts_run: Default::default(),
            contexts_newly_scanned: Default::default(),
            contexts_partly_scanned: Default::default(),
            method_cache: MethodCache::new(),
            kind_cache: KindCache::new(),
            seen_lookup_changes: Default::default(),
            recent_keys: Default::default(),
            recent_interned: Default::default(),
            deferred_warnings: Default::default(),
            lock: Cell::new(lock),
            doorbell: Default::default(),
            standing: Default::default(),
            deputy: Default::default(),
            idle_vm: Default::default(),
            spare_stacks: Default::default(),
        }))
    }

    /// The `Vm` through which others act on it while it is at rest. It has the cursors then, and no frames.
    pub fn deputy(&self) -> &'static Vm {
        self.deputy.get().expect("it is made with the realm")
    }

    /// Drops the roots of a Ractor that has ended, and the cache that no collection looks at while the realm is idle.
    pub fn forget_ractor(&self) {
        self.states.clear();
        self.globals.clear();
        self.recent_keys.purge(&|_| None);
        self.deferred_warnings.take();
    }
}
