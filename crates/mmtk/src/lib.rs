//! MMTk as a collector: Immix or StickyImmix, moving nothing.
//!
//! MMTk allocates the objects (`allocate`) and traces them on its workers (`marking`). Buffers have no header and are
//! known by addresses inside them, so they stay in a [`Heap`] of Boule's own, which the same workers mark.
//!
//! Invariant: MMTk never begins a collection by itself. It runs only inside [`Collector::collect`] (`cycle`), while the
//! thread that holds the lock waits. To MMTk, whichever thread holds the lock is the one mutator.

mod allocate;
mod binding;
mod bits;
mod blocks;
mod cycle;
mod lines;
mod marking;
mod pace;
mod settings;
mod workers;

pub use settings::{Plan, Settings};

use allocate::Allocator;
use binding::Binding;
use boule_heap::{Address, Budget, Collection, Heap, PAGE_BYTES, POOL_COUNT, Pool, PoolCensus, Slot, Space};
use boule_vm::collector::{Activity, Collector, Detail, Program, Request, Statistics};
use lines::Lines;
use marking::Survivors;
use mmtk::MMTK;
use pace::Pace;
use std::cell::RefCell;
use std::ops::Range;
use workers::Workers;

pub struct Mmtk {
    settings: Settings,
    mmtk: &'static MMTK<Binding>,
    lines: &'static Lines,
    objects: RefCell<Allocator>,
    /// Its budget stands for the objects too.
    buffers: RefCell<Heap>,
    survivors: RefCell<Survivors>,
    pace: Pace,
    workers: RefCell<Workers>,
}

impl Mmtk {
    /// A process can have only one. More live data than `most_bytes` raises `NoMemoryError`.
    pub fn new(settings: Settings, most_bytes: Option<usize>) -> Result<Self, String> {
        let no_room = "MMTk must reserve terabytes of address space, which the system refuses (NoMemoryError)";
        let most_bytes = most_bytes.unwrap_or(usize::MAX).min(binding::MOST_HEAP_BYTES / 2);
        let buffers = Heap::new(Some(most_bytes)).ok_or(no_room)?;
        let mmtk = binding::create(settings).ok_or(no_room)?;
        let lines = Lines::create().ok_or(no_room)?;
        let mut workers = Workers::new(mmtk, settings.workers);
        workers.start()?;
        Ok(Self {
            settings,
            mmtk,
            lines,
            objects: RefCell::new(Allocator::new(mmtk, lines)),
            buffers: RefCell::new(buffers),
            survivors: RefCell::default(),
            pace: Pace::new(settings.plan),
            workers: RefCell::new(workers),
        })
    }

    fn old_bytes(&self) -> usize {
        self.survivors.borrow().bytes + self.buffers.borrow().old_bytes()
    }
}

impl Collector for Mmtk {
    fn name(&self) -> &'static str {
        "mmtk"
    }

    fn details(&self) -> Vec<(&'static str, Detail)> {
        let Settings { plan, workers } = self.settings;
        vec![("mmtk_worker_count", Detail::Count(workers)), ("mmtk_plan", Detail::Name(plan.name()))]
    }

    fn take_run(&self, pool: Pool, most_slots: u32) -> Option<Range<Address>> {
        let buffers = &mut *self.buffers.borrow_mut();
        if pool.space() == Space::Buffers {
            return buffers.take_run(pool, most_slots);
        }
        let run = self.objects.borrow_mut().take_run(pool, most_slots.min(buffers.budget.most_run_slots()))?;
        buffers.budget.spend(run.len());
        Some(run)
    }

    fn return_run(&self, pool: Pool, unused: Range<Address>) {
        match pool.space() {
            Space::Objects => self.objects.borrow_mut().return_run(pool, unused),
            Space::Buffers => self.buffers.borrow_mut().return_run(pool, unused),
        }
    }

    fn allocate_large(&self, bytes: usize) -> Option<(Address, usize)> {
        self.buffers.borrow_mut().allocate_large(bytes)
    }

    fn keep_buffer(&self, start: Address) {
        self.buffers.borrow().keep(start);
    }

    fn with_budget(&self, act: &mut dyn FnMut(&mut Budget)) {
        act(&mut self.buffers.borrow_mut().budget);
    }

    fn wants_collection(&self) -> bool {
        self.pace.is_due(&self.buffers.borrow().budget, self.old_bytes())
    }

    fn collect(&self, program: Program<'_>, request: Request) -> Collection {
        let collection = self.pace.choose(&self.buffers.borrow().budget, self.old_bytes(), program, request);
        self.run_cycle(program, collection, request != Request::Due);
        collection
    }

    fn resolve(&self, address: Address) -> Option<Slot> {
        self.buffers.borrow().resolve(address).or_else(|| self.lines.resolve(address))
    }

    fn each_object(&self, visit: &mut dyn FnMut(Address)) {
        self.mmtk.enumerate_objects(|object| visit(object.to_raw_address().as_usize()));
    }

    fn statistics(&self) -> Statistics {
        Statistics {
            old_bytes: self.old_bytes(),
            old_objects: self.survivors.borrow().objects,
            bytes_in_use: self.objects.borrow().bytes_in_use() + self.buffers.borrow().pages_in_use() * PAGE_BYTES,
            activity: Activity::None,
        }
    }

    /// Pools share Immix's blocks, so a pool's pages are those that its slots would fill.
    fn census(&self) -> [PoolCensus; POOL_COUNT] {
        let (mut census, survivors, objects) =
            ([PoolCensus::default(); POOL_COUNT], self.survivors.borrow(), self.objects.borrow());
        for pool in Pool::all() {
            let old_slots = survivors.by_pool[pool.index()];
            let slots = old_slots + objects.slots_since_collection(pool);
            let pages = (slots * pool.slot_bytes() as u64).div_ceil(PAGE_BYTES as u64);
            census[pool.index()] = PoolCensus { pages, slots, old_slots };
        }
        census
    }

    /// Each process starts them again when it next collects.
    fn before_fork(&self) {
        self.workers.borrow_mut().stop();
    }
}
