//! One realm's share of the pools: its nursery and its budget, and what it collects and promotes by itself.

use super::Pools;
use super::tracer::ObjectTracer;
use crate::collector::{Activity, Collector, Program, Request, Statistics};
use crate::guarded::Guarded;
use crate::object::Written;
use crate::shared::lock;
use crate::{Visitor, Vm};
use boule_heap::{
    Address, Budget, Collection, Heap, Marker, Minor, Nursery, PAGE_BYTES, POOL_COUNT, Part, Pool, PoolCensus, Slice,
    Slot, Tables, Tracer,
};
use std::cell::Cell;
use std::ops::Range;
use std::sync::{Arc, LazyLock};
use std::time::Instant;

/// Under stress, one collection in so many is of the whole heap.
const STRESSED_ALONE: u32 = 6;

/// Each realm that waits keeps a page for every pool that it has used. Past this many, all are taken back.
fn most_lent_pages() -> usize {
    256 + 128 * *PROCESSORS
}

static PROCESSORS: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

fn company_of(program: Program<'_>) -> usize {
    if program.0.has_company() { (program.0.ractor_count() - 1).min(*PROCESSORS) } else { 0 }
}

pub(super) struct Share {
    pools: &'static Pools,
    tables: Arc<Tables>,
    nursery: Guarded<Nursery>,
    budget: Guarded<Budget>,
    is_crowded: Cell<bool>,
    /// Since the whole heap was last collected.
    collections_alone: Cell<u32>,
}

/// Notes what it traces.
struct Witness<'a>(ObjectTracer<'a>, Vec<Address>);

impl Tracer for Witness<'_> {
    fn trace(&mut self, object: Address, marker: &mut Marker<'_>) {
        self.1.push(object);
        self.0.trace(object, marker);
    }

    fn trace_part(&mut self, part: Part, marker: &mut Marker<'_>) {
        self.0.trace_part(part, marker);
    }
}

impl Pools {
    /// For a realm that may be running beside others.
    fn with_heap<T>(&self, act: impl FnOnce(&mut Heap) -> T) -> T {
        let _turn = lock(&self.lock);
        act(&mut self.heap.write())
    }

    pub(super) fn add_share(&'static self, budget: impl FnOnce(&Heap) -> Budget) -> &'static Share {
        let (tables, nursery, budget) = self.with_heap(|heap| (heap.tables(), heap.new_nursery(), budget(heap)));
        let (nursery, budget, is_crowded, collections_alone) =
            (Guarded::new(nursery), Guarded::new(budget), Cell::new(false), Cell::new(0));
        let share = Box::leak(Box::new(Share { pools: self, tables, nursery, budget, is_crowded, collections_alone }));
        lock(&self.shares).push(share);
        share
    }
}

impl Share {
    #[inline(never)]
    fn borrow_page(&self, nursery: &mut Nursery, pool: Pool) -> Option<()> {
        let lent = self.pools.with_heap(|heap| heap.lend_page(nursery, pool).map(|()| heap.lent_pages()))?;
        let is_among_many = || lent > 256 && lent - nursery.borrowed_pages() > most_lent_pages();
        self.is_crowded.update(|is_crowded| is_crowded || lent > nursery.borrowed_pages() && is_among_many());
        Some(())
    }

    fn mark_alone(&self, program: Program<'_>) {
        let (vm, young_slots) = (program.0, self.nursery.read().young_slots());
        vm.scan_own_stacks(&young_slots);
        let (written, mut nursery) = (vm.take_own_written(), self.nursery.write());
        let (mut marker, mut tracer) = (nursery.marker(), ObjectTracer::new(vm, Collection::Minor, None));
        tracer.trace_written(&mut marker, &written);
        tracer.visit(&mut marker, Vm::trace_own_roots);
        if !program.is_verifying() {
            return tracer.finish(&mut marker);
        }
        let mut witness = Witness(tracer, Vec::new());
        marker.drain(&mut witness, &Slice::unlimited(), usize::MAX);
        let is_own = |&object: &Address| young_slots(object).is_some();
        assert!(witness.1.iter().all(is_own), "heap verification: a realm refers to another's young object");
        // SAFETY: they have just been traced.
        unsafe { program.verify(witness.1.into_iter(), &|address| self.tables.is_marked(Collection::Minor, address)) };
    }
}

impl Collector for Share {
    fn name(&self) -> &'static str {
        "boule"
    }

    fn take_run(&self, pool: Pool, most_slots: u32) -> Option<Range<Address>> {
        let (nursery, budget) = (&mut *self.nursery.write(), &mut *self.budget.write());
        loop {
            if let Some(run) = nursery.take_run(pool, most_slots, budget) {
                return Some(run);
            }
            self.borrow_page(nursery, pool)?;
        }
    }

    fn return_run(&self, pool: Pool, unused: Range<Address>) {
        self.nursery.write().return_run(pool, unused);
    }

    fn allocate_large(&self, bytes: usize) -> Option<(Address, usize)> {
        self.pools.with_heap(|heap| heap.lend_large(&mut self.nursery.write(), &mut self.budget.write(), bytes))
    }

    fn keep_buffer(&self, start: Address) {
        self.tables.keep(start);
    }

    fn with_budget(&self, act: &mut dyn FnMut(&mut Budget)) {
        act(&mut self.budget.write());
    }

    fn wants_collection(&self) -> bool {
        self.budget.read().is_spent() || self.is_crowded.get()
    }

    fn collect(&self, program: Program<'_>, request: Request) -> Collection {
        let shares = lock(&self.pools.shares).clone();
        {
            let heap = &mut *self.pools.heap.write();
            shares.iter().for_each(|share| heap.recall(&mut share.nursery.write()));
            heap.budget.clone_from(&self.budget.read());
            heap.budget.company = company_of(program);
        }
        let collection = self.pools.collect(program.0, request);
        let heap = self.pools.heap.read();
        for share in shares {
            share.budget.write().follow(&heap.budget, heap.old_bytes());
            share.is_crowded.set(false);
            share.collections_alone.set(0);
        }
        self.budget.write().clone_from(&heap.budget);
        collection
    }

    fn can_compact(&self) -> bool {
        true
    }

    fn resolve(&self, address: Address) -> Option<Slot> {
        self.tables.resolve(address)
    }

    fn each_object(&self, visit: &mut dyn FnMut(Address)) {
        self.pools.heap.read().objects_in_use().for_each(visit);
    }

    fn statistics(&self) -> Statistics {
        let activity = self.pools.cycle.activity();
        self.pools.with_heap(|heap| Statistics {
            old_bytes: heap.old_bytes(),
            old_objects: heap.old_objects(),
            bytes_in_use: heap.pages_in_use() * PAGE_BYTES,
            activity,
        })
    }

    fn census(&self) -> [PoolCensus; POOL_COUNT] {
        self.pools.heap.read().census()
    }

    fn inherit(&self, parent: u32) {
        let heap = &mut *self.pools.heap.write();
        heap.budget.clone_from(&self.budget.read());
        heap.inherit(parent);
        self.budget.write().clone_from(&heap.budget);
        self.pools.cycle.allow_early();
    }

    fn has_nurseries(&self) -> bool {
        true
    }

    fn for_new_realm(&'static self) -> Option<&'static dyn Collector> {
        Some(self.pools.add_share(|heap| Budget::fresh_like(&self.budget.read(), heap.old_bytes())))
    }

    fn can_collect_alone(&self, program: Program<'_>) -> bool {
        let (Statistics { old_bytes, activity, .. }, budget) = (self.statistics(), self.budget.read());
        let is_due = budget.is_major_due(old_bytes, false) && !program.defers_major();
        let is_at_limit = budget.has_refused() || budget.is_exhausted(old_bytes);
        let is_stress_due = budget.is_stressed() && self.collections_alone.get() >= STRESSED_ALONE;
        let is_between_cycles = activity == Activity::None && self.pools.cycle.is_idle();
        is_between_cycles && !(is_due || is_at_limit || is_stress_due || self.is_crowded.get())
    }

    fn collect_alone(&self, program: Program<'_>) {
        let started = Instant::now();
        self.mark_alone(program);
        program.0.purge_own_young(&|address| self.tables.is_marked(Collection::Minor, address));
        let (promoted, old_bytes) = self.pools.with_heap(|heap| {
            heap.poisons = program.is_verifying();
            (heap.file_nursery(&mut self.nursery.write()), heap.old_bytes())
        });
        let (budget, took) = (&mut *self.budget.write(), started.elapsed());
        budget.company = company_of(program);
        budget.after_minor(
            old_bytes,
            Minor { promoted, took, fixed: Default::default(), interval: program.time_since_pause() },
        );
        budget.renew(old_bytes);
        self.collections_alone.update(|count| count + 1);
    }

    fn promote(&self, program: Program<'_>, written: &Written, roots: &mut dyn FnMut(&mut Visitor<'_, '_>)) {
        self.pools.cycle.stop_emptying();
        let mut nursery = self.nursery.write();
        let (marker, mut tracer) = (&mut nursery.marker(), ObjectTracer::new(program.0, Collection::Minor, None));
        tracer.trace_written(marker, written);
        tracer.visit(marker, |_, visitor| roots(visitor));
        tracer.finish(marker);
    }

    fn fall_idle(&self) {
        self.pools.with_heap(|heap| heap.take_back_spares(&mut self.nursery.write()));
    }
}
