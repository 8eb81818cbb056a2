//! When to collect, and how. The [`Budget`] decides, but is given more room than Boule's own collector needs: each of
//! MMTk's collections wakes every worker and sweeps every block.

use crate::Plan;
use boule_heap::{Budget, Collection};
use boule_vm::collector::{Program, Request};
use std::cell::Cell;

pub const LEAST_YOUNG: usize = 8 << 20;
/// A minor collection sweeps the whole heap, so it waits for this part of that to have been allocated.
const OLD_PER_YOUNG: usize = 8;
const MINORS_PER_STRESSED_MAJOR: u32 = 8;
/// After so many, idle blocks are given back although no major collection is due.
const MINORS_PER_RELEASE: u32 = 16;

pub struct Pace {
    plan: Plan,
    /// Since the last major collection.
    minors: Cell<u32>,
}

impl Pace {
    pub fn new(plan: Plan) -> Self {
        Self { plan, minors: Cell::new(0) }
    }

    #[inline]
    pub fn is_due(&self, budget: &Budget, old_bytes: usize) -> bool {
        if !budget.is_spent() {
            return false;
        }
        let spent = budget.spent();
        let is_worth_it = match self.plan {
            Plan::Immix => budget.is_major_due(old_bytes + spent, false),
            Plan::StickyImmix => spent >= old_bytes / OLD_PER_YOUNG,
        };
        let cannot_wait = budget.is_stressed() || budget.has_refused() || budget.is_exhausted(old_bytes + spent);
        cannot_wait || is_worth_it && spent >= LEAST_YOUNG
    }

    pub fn choose(&self, budget: &Budget, old_bytes: usize, program: Program<'_>, request: Request) -> Collection {
        let is_due = budget.is_major_due(old_bytes, false);
        let is_at_limit = budget.has_refused() || is_due && budget.is_exhausted(old_bytes);
        let is_wanted = is_due || budget.is_stressed() && self.minors.get() >= MINORS_PER_STRESSED_MAJOR;
        let is_major = match request {
            _ if self.plan == Plan::Immix => true,
            Request::Due => is_at_limit || is_wanted && !program.defers_major(),
            Request::Whole(collection) => collection == Collection::Major,
            Request::BeginMajor | Request::Compact(_) => true,
        };
        self.minors.update(|count| if is_major { 0 } else { count.wrapping_add(1) });
        if is_major { Collection::Major } else { Collection::Minor }
    }

    /// For the collection that was last chosen.
    pub fn is_release_due(&self) -> bool {
        self.minors.get().is_multiple_of(MINORS_PER_RELEASE)
    }
}
