//! A realm among others: entering and leaving the world, holding it, and giving way.
//!
//! Invariant: a realm that lets go of the world first *publishes* what it has stored in anything shared, so no realm ever
//! refers to another's young objects. That is what lets each collect its own alone.
//!
//! Where that cannot be kept, all realms *take turns*: each holds the world whenever it runs, and every collection is of the
//! whole heap. So it is under a collector without nurseries, while anything traces or profiles, and while an *entangled*
//! Ractor lives: one for which native code has used what belongs to the main one.

use super::world::{Contention, LONGEST_GRACE, Want, World};
use crate::shared::{claim, holds_world};
use crate::{Interrupt, Vm};
use std::cell::Cell;
use std::time::{Duration, Instant};

/// A realm that claims again this soon after giving way is likely to go on doing so.
const SOON: Duration = Duration::from_micros(200);
const LEAST_PATIENCE: Duration = Duration::from_micros(30);
const TURN: Duration = Duration::from_millis(5);

/// Where a realm stands with the others.
#[derive(Default)]
pub(crate) struct Standing {
    /// That of the Ractor that has it. The main one's is zero.
    pub ractor: Cell<u64>,
    /// The world counts it as running. A realm with no company stays so even while none of its threads has its lock.
    pub is_in_world: Cell<bool>,
    /// A Ractor has it, or has had it since the whole heap was last collected.
    pub is_in_use: Cell<bool>,
    pub has_ended: Cell<bool>,
    pub is_entangled: Cell<bool>,
    /// It is collecting the whole heap, which is done on every realm's behalf.
    pub acts_for_all: Cell<bool>,
    patience: Cell<Duration>,
    resumed: Cell<Option<Instant>>,
    seen_invalidations: Cell<u64>,
}

impl Vm {
    #[inline]
    fn world(&self) -> &'static World {
        self.runtime.world.get()
    }

    /// Whether realms hold the world one after another, and never run side by side.
    #[inline]
    pub fn takes_turns(&self) -> bool {
        self.world().takes_turns()
    }

    pub fn contention(&self) -> Contention {
        self.world().contention()
    }

    /// Has realms take turns, at least until the whole heap is next collected.
    pub(crate) fn begin_turns(&self) {
        claim();
        self.world().set_takes_turns(true);
    }

    pub(super) fn has_reason_for_turns(&self) -> bool {
        let is_watched = self.has_profiler() || self.gc().traces_allocations() || self.runtime.tracing.is_on();
        is_watched || self.runtime.realms.any_entangled()
    }

    /// At the start, and just after the whole heap has been collected, when no realm has any young object.
    pub(crate) fn reconsider_turns(&self) {
        self.world()
            .set_takes_turns(!self.collector().has_nurseries() || self.has_company() && self.has_reason_for_turns());
        self.realms().for_each(|vm| vm.realm.standing.is_in_use.set(!vm.realm.standing.has_ended.get()));
    }

    /// Lets native code use what belongs to other Ractors: they all take turns for as long as this one lives.
    #[cold]
    pub fn entangle(&self) {
        if !self.is_entangled() && !self.realm.standing.acts_for_all.get() {
            self.begin_turns();
            self.realm.standing.is_entangled.set(true);
        }
    }

    pub fn is_entangled(&self) -> bool {
        self.realm.standing.is_entangled.get()
    }

    /// Precedes the use of anything that is the main Ractor's.
    #[inline(always)]
    pub fn use_main_ractor(&self) {
        if self.is_confined() {
            self.entangle();
        }
    }

    fn wait_for(&self, want: Want, patience: Duration) {
        let standing = &self.realm.standing;
        let patience = if self.takes_turns() { TURN } else { patience };
        if self.world().wait(self.doorbell(), want, patience) && patience.is_zero() && want != Want::Run {
            self.interrupts.request(Interrupt::World);
        }
        // SAFETY: it only makes this processor fetch its instructions afresh, since another may have written some.
        #[cfg(target_arch = "aarch64")]
        unsafe {
            std::arch::asm!("isb", options(nostack, preserves_flags))
        };
        self.catch_up_with_lookups();
        self.update_fast_forms();
        // A compiled loop that makes no call finds out only at a poll that it has been thrown away.
        if standing.seen_invalidations.replace(self.invalidation_count()) != self.invalidation_count() {
            self.interrupts.request(Interrupt::External);
        }
    }

    /// The slow half of [`claim`]. Each claim that soon follows another holds the world for longer, so that a realm which
    /// writes all the time runs by turns with the others, and does not stop them for each write.
    #[cold]
    #[inline(never)]
    pub(crate) fn wait_for_claim() {
        // SAFETY: it is this thread's, and only its cells change.
        let vm = unsafe { Self::current().expect("only a thread with the lock writes").as_ref() };
        let standing = &vm.realm.standing;
        let is_soon = standing.resumed.get().is_some_and(|resumed| resumed.elapsed() < SOON);
        let doubled = (2 * standing.patience.get()).clamp(LEAST_PATIENCE, LONGEST_GRACE);
        standing.patience.set(if is_soon { doubled } else { Duration::ZERO });
        vm.wait_for(Want::Claim, standing.patience.get());
    }

    /// For a thread that has just got its realm's lock.
    pub(super) fn enter_world(&mut self) {
        if !self.realm.standing.is_in_world.replace(true) {
            self.wait_for(Want::Run, Duration::ZERO);
        }
        self.take_over_realm();
    }

    /// Leaves the realm fit for another to collect.
    pub(super) fn come_to_rest(&mut self) {
        if holds_world() && !self.takes_turns() {
            self.publish_everything();
        }
        // All realms then take their runs from one place.
        if !self.collector().has_nurseries() {
            self.end_runs();
        }
        self.realm.standing.seen_invalidations.set(self.invalidation_count());
        self.hand_over_realm();
    }

    /// For a thread that has left its context, and is about to let go of its realm's lock.
    pub(super) fn leave_world(&mut self) {
        if !self.has_company() {
            return self.hand_over_realm();
        }
        self.come_to_rest();
        self.realm.standing.is_in_world.set(false);
        self.world().leave(self.doorbell());
    }

    fn wait_at_rest(&mut self, want: Want) {
        self.leave_context(|vm| {
            vm.come_to_rest();
            vm.wait_for(want, Duration::ZERO);
            vm.take_over_realm();
        });
    }

    /// Serves [`Interrupt::World`].
    pub(super) fn give_way(&mut self) {
        if self.world().is_wanted() {
            let has_held = holds_world();
            self.wait_at_rest(Want::Run);
            self.realm.standing.resumed.update(|resumed| has_held.then(Instant::now).or(resumed));
        }
    }

    /// Holds the world, with every other realm at rest, until the next safepoint.
    pub fn stop_world(&mut self) {
        if !self.is_world_stopped() {
            self.wait_at_rest(Want::Stop);
        }
        claim();
    }

    pub fn is_world_stopped(&self) -> bool {
        holds_world() && (!self.has_company() || self.world().is_at_rest())
    }
}
