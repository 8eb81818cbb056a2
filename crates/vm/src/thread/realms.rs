//! Realms beyond the first: starting a Ractor's, ending it, and acting on all of them.
//!
//! A realm is never freed. One whose Ractor has ended is given to the next, with whatever garbage it has.

use super::{Lock, Waker, World, start_system_thread};
use crate::context::{Context, StackSizes};
use crate::shared::lock;
use crate::{Gc, Trace, Value, Visitor, Vm};
use boule_heap::Mapping;
use std::io;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// Only a realm that is running changes these. So they stand still for the world's holder.
pub(crate) struct Realms {
    /// Each one's deputy. The main one's is first.
    all: Mutex<Vec<&'static Vm>>,
    idle: Mutex<Vec<&'static Vm>>,
    /// What the threads that have yet to start are to work from.
    seeds: Mutex<Vec<Value>>,
    living: AtomicUsize,
    last_ractor: AtomicU64,
}

impl Default for Realms {
    fn default() -> Self {
        let (all, idle, seeds) = Default::default();
        Self { all, idle, seeds, living: 1.into(), last_ractor: 0.into() }
    }
}

impl Trace for Realms {
    fn trace(&self, visitor: &mut Visitor<'_, '_>) {
        visitor.visit(&self.seeds);
    }
}

impl Realms {
    pub fn add(&self, deputy: &'static Vm) {
        lock(&self.all).push(deputy);
    }

    pub(super) fn any_entangled(&self) -> bool {
        lock(&self.all).iter().any(|deputy| deputy.is_entangled())
    }

    fn take_seed(&self, seed: Value) {
        let mut seeds = lock(&self.seeds);
        seeds.iter().position(|&other| other == seed).map(|index| seeds.swap_remove(index));
    }
}

/// What a thread that is started in another realm does, with its seed and its waker.
pub type Errand = fn(&mut Vm, Value, Arc<Waker>);

impl Vm {
    /// Whether another Ractor is alive.
    #[inline]
    pub fn has_company(&self) -> bool {
        self.ractor_count() > 1
    }

    #[inline]
    pub fn ractor_count(&self) -> usize {
        self.runtime.realms.living.load(Relaxed)
    }

    /// Which Ractor is running: zero for the main one.
    #[inline]
    pub fn ractor(&self) -> u64 {
        self.ractor
    }

    /// Whether that is not the main one.
    #[inline(always)]
    pub fn is_confined(&self) -> bool {
        self.ractor != 0
    }

    pub fn new_ractor_number(&self) -> u64 {
        self.runtime.realms.last_ractor.fetch_add(1, Relaxed) + 1
    }

    /// While the world is stopped: this, and then a `Vm` for each other realm, idle ones included. Those have no frames.
    pub fn all_realms(&self) -> impl Iterator<Item = &Self> {
        let others: Vec<&Self> =
            lock(&self.runtime.realms.all).iter().copied().filter(|it| !std::ptr::eq(it.realm, self.realm)).collect();
        debug_assert!(others.is_empty() || self.is_world_stopped(), "another realm may be changing");
        std::iter::once(self).chain(others)
    }

    /// Those of [`Vm::all_realms`] that may have roots or young objects.
    pub fn realms(&self) -> impl Iterator<Item = &Self> {
        self.all_realms().filter(|vm| vm.realm.standing.is_in_use.get())
    }

    /// Runs `act` on each realm whose Ractor is alive, but for this one. Its threads get the interrupts that `act` requests.
    pub fn for_other_ractors(&mut self, mut act: impl FnMut(&Self)) {
        self.stop_world();
        self.realms().skip(1).filter(|vm| !vm.realm.standing.has_ended.get()).for_each(|vm| {
            act(vm);
            vm.pass_interrupts_on();
        });
    }

    /// Runs `act` on the main realm, from another, just after the whole heap has been collected.
    pub fn with_main_realm(&self, act: impl FnOnce(&Self)) {
        assert!(self.is_world_stopped() && self.is_confined());
        act(self.main_deputy());
        self.main_deputy().pass_interrupts_on();
    }

    /// Whether a thread of the realm with this doorbell is running, or is only kept from that by other realms.
    pub fn is_realm_awake(&self, doorbell: &crate::Doorbell) -> bool {
        self.runtime.world.get().has(doorbell)
    }

    /// For a deputy.
    pub(crate) fn pass_interrupts_on(&self) {
        self.doorbell().take_back(self.interrupts);
    }

    pub fn is_main_realm(&self) -> bool {
        self.realm.standing.ractor.get() == 0
    }

    pub(crate) fn main_deputy(&self) -> &'static Self {
        lock(&self.runtime.realms.all)[0]
    }

    /// Starts a Ractor: a realm, and its first thread. The seed must refer to nothing that this realm will change.
    pub fn spawn_realm(&mut self, ractor: u64, seed: Value, body: Errand) -> io::Result<()> {
        super::limit_allocator_arenas(|| {
            1 + std::thread::available_parallelism().map_or(1, |count| count.get() as i32)
        });
        assert!(self.has_ractors());
        if self.has_reason_for_turns_to_start() {
            self.begin_turns();
        }
        let realms = &self.runtime.realms;
        let idle = lock(&realms.idle).pop();
        let deputy = idle.unwrap_or_else(|| self.new_realm());
        let (realm, standing) = (deputy.realm, &deputy.realm.standing);
        standing.ractor.set(ractor);
        standing.has_ended.set(false);
        standing.is_in_use.set(true);
        realm.runs.write().watch_like(&self.realm.runs.read());
        realms.living.fetch_add(1, Relaxed);
        let region = realm.spare_stacks.region(StackSizes::get().thread.values);
        self.send_thread(deputy, region, seed, body, true).inspect_err(|_| deputy.vacate_realm())
    }

    /// While there is company, that has been seen to already.
    fn has_reason_for_turns_to_start(&self) -> bool {
        !self.has_company() && !self.takes_turns() && {
            crate::shared::claim();
            self.has_reason_for_turns()
        }
    }

    /// Starts a thread of the main Ractor from another. The seed must refer to nothing that this realm will change.
    pub fn spawn_in_main_realm(&mut self, seed: Value, body: Errand) -> io::Result<()> {
        self.send_thread(self.main_deputy(), Mapping::new(StackSizes::get().thread.values), seed, body, false)
    }

    fn send_thread(
        &mut self,
        deputy: &'static Self,
        region: Option<Mapping>,
        seed: Value,
        body: Errand,
        ends_realm: bool,
    ) -> io::Result<()> {
        let region = region.ok_or(io::ErrorKind::OutOfMemory)?;
        self.publish(&[seed]);
        lock(&self.runtime.realms.seeds).push(seed);
        let (waker, creators) = (Arc::<Waker>::default(), super::processor::current().filter(|_| ends_realm));
        // SAFETY: a deputy's realm and runtime are for any thread that has the lock, and the seed has been handed over.
        let started = unsafe {
            start_system_thread(waker.clone(), move |stack| {
                super::processor::leave(creators);
                deputy.realm.lock.get().acquire(deputy.doorbell(), 0);
                let vm = deputy.sibling();
                vm.enter_world();
                let context = Gc::internal(vm, Context::with_region(region, Some(&vm.realm.spare_stacks)));
                vm.runtime.realms.take_seed(seed);
                vm.run_context(context, stack, |vm| super::run_below(vm, |vm| body(vm, seed, waker)));
                if ends_realm { vm.end_realm() } else { vm.end_thread() }
            })
        };
        started.inspect_err(|_| self.runtime.realms.take_seed(seed))
    }

    /// For its last thread.
    fn end_realm(&'static mut self) {
        self.realm.forget_ractor();
        self.collector().fall_idle();
        self.come_to_rest();
        let (realm, world, deputy) = (self.realm, self.runtime.world.get(), self.realm.deputy());
        realm.standing.is_in_world.set(false);
        self.retire();
        deputy.vacate_realm();
        world.leave(&realm.doorbell);
        realm.lock.get().release();
    }

    /// For a deputy. From here on another realm may take it.
    fn vacate_realm(&'static self) {
        self.realm.standing.has_ended.set(true);
        self.realm.standing.is_entangled.set(false);
        self.runtime.realms.living.fetch_sub(1, Relaxed);
        lock(&self.runtime.realms.idle).push(self);
    }

    /// In a forked child, which the main realm has made with the world stopped.
    pub(super) fn restart_world(&self) {
        let takes_turns = self.takes_turns();
        self.runtime.world.set(World::held_by(self.doorbell()));
        self.runtime.world.get().set_takes_turns(takes_turns);
    }

    /// In a forked child, once the contexts of the other Ractors' threads have been abandoned.
    pub fn end_other_realms(&self) {
        lock(&self.runtime.realms.seeds).clear();
        for deputy in lock(&self.runtime.realms.all)[1..].iter() {
            deputy.realm.lock.set(Lock::free());
            deputy.realm.standing.is_in_world.set(false);
            if !deputy.realm.standing.has_ended.get() {
                deputy.realm.forget_ractor();
                deputy.vacate_realm();
            }
        }
    }
}
