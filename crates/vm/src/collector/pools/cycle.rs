//! The order of a collection's work, and how a major one is spread over pauses.
//!
//! Every pause starts with a minor collection. So while a major marking is in progress, it meets only old objects, and
//! the ordinary barrier tells it of each that has changed.
//!
//! Invariant: when a pause ends during that marking, an object that is reached and traced refers only to reached ones,
//! unless it is an environment that reads a stack. The marking is complete once the roots lead to nothing new.

use super::Pools;
use super::empty::Emptying;
use super::tracer::{ObjectTracer, Pass};
use crate::Vm;
use crate::collector::{Activity, Program};
use crate::shared::Shared;
use crate::value::{Kind, Object};
use boule_heap::{Address, Collection, Evacuation, Minor, Slice};
use rustc_hash::FxHashSet;
use std::cell::Cell;
use std::time::{Duration, Instant};

/// What a pause is meant to take, and the least of that which a major collection gets.
const PAUSE: Duration = Duration::from_millis(2);
const LEAST_SLICE: Duration = Duration::from_millis(1);
/// A major collection is not spread over pauses if it would take less than this even if nothing had died.
const LONGEST_WHOLE: Duration = Duration::from_millis(12);
/// Bytes to mark for each one that is promoted. The heap grows by the inverse of this during a marking.
const MARKED_PER_PROMOTED: usize = 16;
/// After the marking, for which there is no such measure.
const MOST_PROMOTED_PER_SLICE: usize = 128 << 10;
/// However little is promoted, marking gets this much less time than the program has had.
const RUN_PER_SLICE: u32 = 4;
/// A major collection may come early once the program has run this many times as long as the last one took.
const RUN_PER_MAJOR: u32 = 50;
const SLOTS_IN_GROUP: u32 = 4096;
const MINORS_PER_STRESSED_MAJOR: u64 = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Idle,
    Marking,
    Purging,
    Emptying,
    Sweeping,
    Releasing {
        kept_bytes: usize,
    },
}

/// The major collection in progress, or else the last.
#[derive(Default)]
pub(super) struct Cycle {
    phase: Cell<Phase>,
    emptying: Shared<Option<Emptying>>,
    /// It was begun to empty pages.
    compacts: Cell<bool>,
    came_early: Cell<bool>,
    /// How many pauses it has had, or how many there have been since it ended.
    pauses: Cell<u64>,
    time: Cell<Duration>,
    promoted: Cell<usize>,
    /// The bytes that marking is behind by.
    debt: Cell<usize>,
    /// Marking has once run out of work too late in a pause to end there.
    is_nearly_marked: Cell<bool>,
    /// What the last one took for each object that survived it.
    time_per_object: Cell<Duration>,
    /// From when on there is time to spare for another.
    next_early: Cell<Option<Instant>>,
}

impl Cycle {
    /// In a forked child, which has had no major collection of its own.
    pub fn allow_early(&self) {
        self.next_early.set(Some(Instant::now()));
    }

    pub fn is_idle(&self) -> bool {
        self.phase.get() == Phase::Idle
    }

    /// What is promoted between pauses is not noted among the holders, so no more can be moved.
    pub fn stop_emptying(&self) {
        if self.emptying.read().is_some() {
            self.emptying.take();
        }
    }

    pub fn activity(&self) -> Activity {
        match self.phase.get() {
            Phase::Idle | Phase::Releasing { .. } => Activity::None,
            Phase::Marking => Activity::Marking,
            Phase::Purging | Phase::Emptying | Phase::Sweeping => Activity::Sweeping,
        }
    }
}

/// What one pause may spend on a major collection.
struct Allowance {
    /// Marking stops with this, unless it is in debt.
    usual: Slice,
    most: Slice,
    /// Until this, a marking may end, which takes a while.
    latest_end: Instant,
}

impl Allowance {
    fn unlimited() -> Self {
        Self {
            usual: Slice::unlimited(),
            most: Slice::unlimited(),
            latest_end: Instant::now() + Duration::from_secs(1 << 20),
        }
    }
}

impl Pools {
    fn enter(&self, vm: &Vm, phase: Phase) {
        self.cycle.phase.set(phase);
        if !matches!(phase, Phase::Marking | Phase::Purging | Phase::Emptying) {
            self.cycle.emptying.take();
        }
        vm.gc().lists_old_values.set(phase == Phase::Marking || self.cycle.emptying.read().is_some());
    }

    /// Garbage is a larger part of what a forked child costs, since most of what is alive is shared.
    fn run_per_major(&self) -> u32 {
        if self.heap.read().is_shared() { RUN_PER_MAJOR / 2 } else { RUN_PER_MAJOR }
    }

    fn scan_stacks(&self, vm: &Vm, collection: Collection) {
        let heap = self.heap.read();
        Program(vm).scan_stacks(collection, |address| heap.resolve(address));
    }

    /// For weak tables. While pages are to be emptied, what they ask about stays where it is.
    fn has_survived(&self, address: Address) -> bool {
        let heap = self.heap.read();
        let has_survived = heap.has_survived(address);
        if has_survived && let Some(emptying) = &mut *self.cycle.emptying.write() {
            emptying.pin(address, heap.group_of(address));
        }
        has_survived
    }

    /// Returns the bytes that it has promoted.
    #[inline(never)]
    fn collect_young(&self, vm: &Vm) -> usize {
        let written = Program(vm).take_written();
        let mark = |collection| {
            let (mut heap, mut emptying) = (self.heap.write(), self.cycle.emptying.write());
            let marker = &mut heap.marker(collection);
            let mut tracer = ObjectTracer::new(vm, collection, emptying.as_mut().map(Pass::Empty));
            tracer.trace_written(marker, &written);
            if collection == Collection::Minor {
                tracer.visit(marker, Vm::trace_roots);
                tracer.finish(marker);
            }
        };
        mark(Collection::Minor);
        if vm.gc().verify.get() {
            let heap = self.heap.read();
            let survivors = heap.marked_objects(Collection::Minor).filter(|&object| heap.has_survived(object));
            // SAFETY: they have survived.
            unsafe { Program(vm).verify(survivors, &|address| heap.has_survived(address)) };
        }
        vm.purge_young(&|address| self.has_survived(address));
        let promoted = self.heap.write().file_young_pages();
        if self.cycle.phase.get() == Phase::Marking {
            mark(Collection::Major);
            self.cycle.debt.update(|debt| debt + MARKED_PER_PROMOTED * promoted);
        }
        self.cycle.promoted.update(|bytes| bytes + promoted);
        promoted
    }

    fn renew_budget(&self) {
        let heap = &mut *self.heap.write();
        heap.budget.renew(heap.old_bytes());
    }

    pub(super) fn collect_only_young(&self, vm: &Vm) {
        self.scan_stacks(vm, Collection::Minor);
        self.collect_young(vm);
        self.renew_budget();
    }

    /// A minor collection, and a slice of a major one if one is due, asked for or in progress.
    pub(super) fn collect_due(&self, vm: &Vm, is_asked_for: bool) {
        let (started, cycle) = (Instant::now(), &self.cycle);
        let (is_due, is_early_due, is_at_limit) = {
            let (heap, has_time) = (self.heap.read(), cycle.next_early.get().is_some_and(|next| next <= started));
            let [is_due, is_early_due] =
                [false, has_time].map(|early| heap.budget.is_major_due(heap.old_bytes(), early));
            (is_due, is_early_due, heap.budget.has_refused() || is_due && heap.budget.is_exhausted(heap.old_bytes()))
        };
        let is_stress_due = vm.gc_stress() && cycle.pauses.get() >= MINORS_PER_STRESSED_MAJOR;
        let is_wanted = is_asked_for || (is_early_due || is_stress_due) && !vm.gc().defers_major.get();
        let begins = is_wanted && cycle.activity() == Activity::None;
        let stress_moves = begins && vm.gc_stress() && !vm.has_extensions();
        if is_at_limit || stress_moves && !is_asked_for && vm.gc().purges.get().is_multiple_of(4) {
            return self.collect_everything(vm, stress_moves.then_some(Evacuation::Everything));
        }
        if begins && !is_asked_for && !vm.gc_stress() && self.is_small() {
            self.stop_cycle(vm);
            cycle.came_early.set(!is_due);
            self.mark_and_sweep(vm, None);
            self.end_cycle(started.elapsed());
            self.empty_if_fragmented(vm);
            return self.renew_budget();
        }
        self.scan_stacks(vm, if begins { Collection::Major } else { Collection::Minor });
        // Tracing what the stacks point at takes about as long as finding it.
        let fixed = 2 * started.elapsed();
        let promoted = self.collect_young(vm);
        let (minor_time, interval) = (started.elapsed(), Program(vm).time_since_pause());
        let old_bytes = self.heap.read().old_bytes();
        self.heap.write().budget.after_minor(old_bytes, Minor { promoted, took: minor_time, fixed, interval });
        if begins {
            self.begin(vm, stress_moves.then_some(Evacuation::Everything), !is_due);
        }
        cycle.pauses.update(|count| count + 1);
        let mut marked = 0;
        if cycle.phase.get() != Phase::Idle && !(begins && is_asked_for) {
            marked = self.advance(vm, &self.allowance(vm, minor_time, interval / RUN_PER_SLICE));
        }
        self.renew_budget();
        let is_behind = match cycle.activity() {
            Activity::None => false,
            Activity::Marking => cycle.debt.get() > 0,
            Activity::Sweeping => promoted > MOST_PROMOTED_PER_SLICE,
        };
        // More pauses are no help where each is long.
        if is_behind && minor_time < PAUSE {
            self.heap.write().budget.hurry(marked / MARKED_PER_PROMOTED);
        }
    }

    fn is_small(&self) -> bool {
        const TYPICAL_OBJECT_BYTES: usize = 64;
        let heap = self.heap.read();
        let objects = heap.old_objects() + (heap.budget.young_bytes().min(32 << 20) / TYPICAL_OBJECT_BYTES / 2) as u64;
        self.cycle.time_per_object.get().max(Duration::from_nanos(5)).mul_f64(objects as f64) < LONGEST_WHOLE
    }

    fn end_cycle(&self, time: Duration) {
        self.cycle.pauses.set(0);
        self.cycle.time_per_object.set(time.div_f64(self.heap.read().old_objects().max(1) as f64));
        self.cycle.next_early.set(Some(Instant::now() + time * self.run_per_major()));
    }

    fn is_fragmented(&self, vm: &Vm) -> bool {
        vm.gc().auto_compact.get() && self.heap.read().is_fragmented()
    }

    fn empty_if_fragmented(&self, vm: &Vm) {
        if self.is_fragmented(vm) {
            self.begin(vm, Some(Evacuation::Sparse), false);
        }
    }

    fn allowance(&self, vm: &Vm, minor_time: Duration, usual: Duration) -> Allowance {
        let heap = self.heap.read();
        if vm.gc_stress() {
            // They grow, so that every phase comes to an end.
            let steps = (64 + heap.old_objects() / 64) * (1 + self.cycle.pauses.get() / 8);
            let [usual, most] = [steps as usize; 2].map(Slice::of_steps);
            return Allowance { usual, most, ..Allowance::unlimited() };
        }
        // Memory comes first, if the program outruns the collector.
        let haste = (8.0 * heap.budget.overdue_share(heap.old_bytes()) - 1.0).clamp(0.0, 16.0).exp2();
        let most = PAUSE.saturating_sub(minor_time).max(LEAST_SLICE).max(minor_time / 2).mul_f32(haste);
        Allowance {
            usual: Slice::lasting(usual.min(most)),
            most: Slice::lasting(most),
            latest_end: Instant::now() + most / 2,
        }
    }

    fn begin(&self, vm: &Vm, evacuation: Option<Evacuation>, is_early: bool) {
        let slots = if vm.gc_stress() { SLOTS_IN_GROUP / 8 } else { SLOTS_IN_GROUP };
        let groups = evacuation.map(|evacuation| self.heap.write().choose_pages(evacuation, slots));
        let cycle = &self.cycle;
        *cycle.emptying.write() = groups.map(Emptying::new);
        cycle.compacts.set(evacuation.is_some());
        cycle.came_early.set(is_early);
        cycle.pauses.take();
        cycle.time.take();
        cycle.promoted.take();
        cycle.debt.take();
        cycle.is_nearly_marked.set(false);
        self.enter(vm, Phase::Marking);
    }

    /// Goes on with the major collection, and returns the bytes that it has marked.
    #[inline(never)]
    fn advance(&self, vm: &Vm, allowance: &Allowance) -> usize {
        let (cycle, slice, mut marked) = (&self.cycle, &allowance.most, 0);
        loop {
            let (started, phase) = (Instant::now(), cycle.phase.get());
            let next = match phase {
                Phase::Idle => return marked,
                Phase::Marking => self.mark_some(vm, allowance, &mut marked).then(|| {
                    self.heap.write().condemn();
                    self.begin_purge(vm);
                    Phase::Purging
                }),
                Phase::Purging => vm.purge_old(&|address| self.has_survived(address), slice).then_some(Phase::Emptying),
                Phase::Emptying => {
                    let mut emptying = cycle.emptying.write();
                    let wanted = emptying.as_mut().filter(|_| vm.gc().auto_compact.get() || !vm.has_extensions());
                    wanted.is_none_or(|emptying| self.empty_pages(vm, emptying, slice)).then_some(Phase::Sweeping)
                }
                Phase::Sweeping => {
                    let is_swept = self.heap.write().sweep(slice);
                    is_swept.then(|| Phase::Releasing { kept_bytes: self.set_old_budget() })
                }
                Phase::Releasing { kept_bytes } => self.heap.write().release(kept_bytes, slice).then_some(Phase::Idle),
            };
            cycle.time.update(|time| time + started.elapsed());
            if phase != Phase::Marking {
                vm.gc().sweeping_time.update(|time| time + started.elapsed());
            }
            let Some(next) = next else { return marked };
            self.enter(vm, next);
            if next == Phase::Idle {
                self.end_cycle(cycle.time.get());
                if !cycle.compacts.get() {
                    self.empty_if_fragmented(vm);
                }
            }
        }
    }

    /// Returns whether the marking is complete.
    fn mark_some(&self, vm: &Vm, allowance: &Allowance, marked: &mut usize) -> bool {
        let cycle = &self.cycle;
        let is_drained = {
            let (mut heap, mut emptying) = (self.heap.write(), cycle.emptying.write());
            let marker = &mut heap.marker(Collection::Major);
            let mut tracer = ObjectTracer::new(vm, Collection::Major, emptying.as_mut().map(Pass::Empty));
            tracer.visit(marker, Vm::trace_roots);
            let debt = cycle.debt.get();
            let is_drained = tracer.drain(marker, &allowance.usual, usize::MAX)
                || marker.marked_bytes() < debt && tracer.drain(marker, &allowance.most, debt);
            *marked += marker.marked_bytes();
            cycle.debt.set(debt.saturating_sub(marker.marked_bytes()));
            is_drained
        };
        if vm.gc().verify.get() {
            self.verify_marking(vm, is_drained);
        }
        is_drained && (Instant::now() < allowance.latest_end || cycle.is_nearly_marked.replace(true))
    }

    fn verify_marking(&self, vm: &Vm, is_complete: bool) {
        let heap = self.heap.read();
        let untraced: FxHashSet<Address> = heap.untraced().collect();
        // SAFETY: a marked slot is in use.
        let may_read_stack = |object| unsafe { Object::at(object) }.header().is(Kind::Env);
        let is_traced = |&object: &Address| is_complete || !untraced.contains(&object) && !may_read_stack(object);
        let traced = heap.marked_objects(Collection::Major).filter(is_traced);
        // SAFETY: as above.
        unsafe { Program(vm).verify(traced, &|address| heap.is_marked(Collection::Major, address)) };
    }

    fn begin_purge(&self, vm: &Vm) {
        vm.begin_purge(&|address| self.has_survived(address));
        if let Some(emptying) = &mut *self.cycle.emptying.write() {
            let heap = self.heap.read();
            vm.each_compiled_root(|root| emptying.pin(root, heap.group_of(root)));
        }
    }

    /// Once a sweep is done. Returns how much free memory to keep.
    fn set_old_budget(&self) -> usize {
        let heap = &mut *self.heap.write();
        heap.budget.after_major(heap.old_bytes(), self.cycle.promoted.get(), self.cycle.came_early.get())
    }

    /// Scans the stacks, and drops or finishes the major collection in progress.
    fn stop_cycle(&self, vm: &Vm) {
        let cycle = &self.cycle;
        self.scan_stacks(vm, Collection::Major);
        cycle.emptying.take();
        match cycle.activity() {
            Activity::None => {}
            Activity::Marking => self.heap.write().abandon_marking(),
            Activity::Sweeping => {
                self.collect_young(vm);
                cycle.compacts.set(true);
                self.advance(vm, &Allowance::unlimited());
            }
        }
        self.enter(vm, Phase::Idle);
        cycle.promoted.take();
        cycle.came_early.set(false);
    }

    /// A major collection from start to end, which then compacts if it is told to or finds that worth it.
    pub(super) fn collect_everything(&self, vm: &Vm, evacuation: Option<Evacuation>) {
        let started = Instant::now();
        self.stop_cycle(vm);
        if evacuation.is_none() {
            self.mark_and_sweep(vm, None);
        }
        if let Some(evacuation) = evacuation.or_else(|| self.is_fragmented(vm).then_some(Evacuation::Sparse)) {
            self.compact(vm, evacuation);
        }
        self.end_cycle(started.elapsed());
        self.renew_budget();
    }

    /// With no major collection in progress, and the stacks scanned.
    #[inline(never)]
    pub(super) fn mark_and_sweep(&self, vm: &Vm, pass: Option<Pass<'_>>) {
        Program(vm).take_written();
        {
            let mut heap = self.heap.write();
            let (marker, mut tracer) =
                (&mut heap.marker(Collection::Major), ObjectTracer::new(vm, Collection::Major, pass));
            tracer.visit(marker, Vm::trace_roots);
            tracer.finish(marker);
        }
        if vm.gc().verify.get() {
            self.verify_marking(vm, true);
        }
        let started = Instant::now();
        self.heap.write().condemn();
        Program(vm).purge(Collection::Major, &|address| self.heap.read().has_survived(address));
        self.heap.write().file_young_pages();
        self.heap.write().sweep(&Slice::unlimited());
        let kept_bytes = self.set_old_budget();
        self.heap.write().release(kept_bytes, &Slice::unlimited());
        vm.gc().sweeping_time.update(|time| time + started.elapsed());
    }
}
