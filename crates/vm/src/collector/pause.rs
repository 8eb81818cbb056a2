//! Pauses: those of one realm, which stop no other, and those of the whole heap.

use super::{Activity, CollectionRecord, Program, Request, Statistics};
use crate::shared::holds_world;
use crate::{Interrupt, Vm};
use boule_heap::Collection;
use std::cell::Cell;
use std::time::{Duration, Instant};

/// When one realm's pauses come.
#[derive(Default)]
pub(crate) struct Rhythm {
    latest_end: Cell<Option<Instant>>,
    /// From then until the pause in progress.
    pub interval: Cell<Duration>,
}

impl Rhythm {
    /// Gives how long `pause` took.
    fn time<T>(&self, pause: impl FnOnce() -> T) -> (T, Duration) {
        let started = Instant::now();
        self.interval.set(self.latest_end.get().map_or(Duration::MAX, |end| started - end));
        let (result, took) = (pause(), started.elapsed());
        self.latest_end.set(Some(started + took));
        (result, took)
    }
}

impl Vm {
    /// The collection that allocation has asked for.
    pub(crate) fn collect_when_due(&mut self) {
        let is_apart = self.has_company() && !self.takes_turns() && !self.gc().is_profiled.get();
        if is_apart && self.collector().can_collect_alone(Program(self)) {
            return self.collect_alone();
        }
        self.stop_world();
        // Another realm may have collected meanwhile.
        if self.collector().wants_collection() && self.pause(Request::Due) == Collection::Major {
            let Statistics { old_bytes, activity, .. } = self.collector().statistics();
            if activity == Activity::None && self.with_budget(|budget| budget.is_exhausted(old_bytes)) {
                self.interrupts.request(Interrupt::OutOfMemory);
            }
        }
    }

    #[inline(never)]
    fn collect_alone(&mut self) {
        let extensions = self.hooks().extensions.filter(|_| !self.is_confined());
        let ((), took) = self.realm.rhythm.time(|| {
            extensions.inspect(|extensions| (extensions.before_collection)(self));
            self.leave_context(|vm| {
                if holds_world() {
                    vm.publish_everything();
                }
                vm.end_runs();
                vm.realm.runs.write().note_collection();
                vm.collector().collect_alone(Program(vm));
            });
        });
        self.gc().note_pause(Collection::Minor, took);
        if let Some(extensions) = extensions {
            (extensions.after_collection)(self);
        }
    }

    /// Stops every realm for the collector, even if collection is disabled.
    #[inline(never)]
    pub fn pause(&mut self, request: Request) -> Collection {
        self.stop_world();
        let (realm, extensions) = (self.realm, self.hooks().extensions);
        let acted_for_all = realm.standing.acts_for_all.replace(true);
        let (collection, pause) = realm.rhythm.time(|| {
            extensions.inspect(|extensions| (extensions.before_collection)(self));
            self.leave_context(|vm| {
                crate::shared::claim();
                for each in vm.realms() {
                    each.end_runs();
                    each.realm.runs.write().note_collection();
                }
                vm.collector().collect(Program(vm), request)
            })
        });
        self.gc().note_pause(collection, pause);
        self.gc().latest.set(Some(CollectionRecord { collection, by_program: request != Request::Due, pause }));
        self.realms().skip(1).for_each(Self::pass_interrupts_on);
        self.reconsider_turns();
        (self.hooks().after_collection)(self);
        if let Some(extensions) = extensions {
            (extensions.after_collection)(self);
            // What has to wait for a safepoint is the main Ractor's to do.
            if self.is_confined() {
                self.main_deputy().doorbell().ring(Interrupt::External);
            }
        }
        realm.standing.acts_for_all.set(acted_for_all);
        collection
    }
}
