//! How warm a unit is, and what has been compiled for it.

use super::{Code, Compiled, Effort, EntryPoint, ExitReason};
use crate::shared::Loose;
use crate::{Gc, Trace, Vm};
use boule_bytecode::Pc;
use rustc_hash::FxHashMap;
use std::num::NonZeroU16;
use std::time::Duration;

#[derive(Clone, Copy, Debug)]
pub struct Thresholds {
    /// Calls before a unit is compiled.
    pub calls: i32,
    /// Those only make it warm, and what is compiled when follows from the time that it takes.
    pub is_thrifty: bool,
    /// Iterations of one loop before it is compiled.
    pub iterations: i32,
    /// Iterations between looks at a loop's count.
    pub loop_step: i32,
    /// Calls and iterations of quick code before it is compiled thoroughly.
    pub thorough: i64,
    /// Failures of one guard before its code is thrown away.
    pub exits: u32,
    /// And one more for so many bytes of that code.
    pub bytes_per_exit: u32,
}

impl Thresholds {
    pub const NEVER: Self =
        Self { calls: i32::MAX, iterations: i32::MAX, loop_step: i32::MAX, thorough: i64::MAX, ..Self::DEFAULT };
    pub const DEFAULT: Self = Self {
        calls: 250,
        is_thrifty: true,
        iterations: 1500,
        loop_step: 100,
        thorough: 200_000,
        exits: 12,
        bytes_per_exit: 32,
    };
    /// One interpreted run gives the compiler something to go on.
    pub const EAGER: Self = Self {
        calls: 1,
        is_thrifty: false,
        iterations: 2,
        loop_step: 0,
        thorough: 0,
        exits: 2,
        bytes_per_exit: u32::MAX,
    };
    /// The usual tiers, all within a short test.
    pub const STRESS: Self = Self { calls: 2, iterations: 4, loop_step: 1, thorough: 12, ..Self::EAGER };
}

impl Default for Thresholds {
    fn default() -> Self {
        Self::NEVER
    }
}

/// When a unit's count of calls last ran out, in sixteenths of a second of processor time, which wrap; and how far it is.
#[derive(Clone, Copy)]
pub(crate) struct Warmth(NonZeroU16);

impl Warmth {
    const MOMENT: u16 = 0x3fff;
    const PROVEN: u16 = 1 << 14;

    pub fn new(now: Duration, is_proven: bool) -> Self {
        let bits = (now.as_micros() / 62_500) as u16 & Self::MOMENT | if is_proven { Self::PROVEN } else { 0 };
        Self(NonZeroU16::new(1 << 15 | bits).expect("the top bit is set"))
    }

    /// Calls that take longer to add up would save less than a thousandth of the time, and their code takes memory.
    pub fn is_recent(self, now: Duration) -> bool {
        Self::new(now, false).0.get().wrapping_sub(self.0.get()) & Self::MOMENT <= 2 * 16
    }

    /// If its count runs out again soon, compiling it is likely to pay for itself.
    pub fn is_proven(self) -> bool {
        self.0.get() & Self::PROVEN != 0
    }
}

#[derive(Default)]
pub(crate) struct WarmthCell(Loose<u16>);

impl WarmthCell {
    pub fn get(&self) -> Option<Warmth> {
        NonZeroU16::new(self.0.get()).map(Warmth)
    }

    pub fn set(&self, warmth: Warmth) {
        self.0.set(warmth.0.get());
    }
}

#[derive(Trace)]
pub(crate) struct HotLoop {
    pub head: Pc,
    pub iterations: Loose<i32>,
    /// It has been made to wait for more of them.
    pub is_proven: bool,
    #[plain]
    pub effort: Effort,
    pub compiled: Option<Gc<Compiled>>,
}

/// What one `Code` has had compiled, and what went wrong before.
#[derive(Default, Trace)]
pub(crate) struct JitState {
    pub whole: Option<Gc<Compiled>>,
    pub loops: Vec<HotLoop>,
    #[plain]
    pub effort: Effort,
    pub discards: u32,
    pub failures: FxHashMap<Pc, u8>,
}

impl JitState {
    pub(crate) fn has_been_compiled(&self) -> bool {
        self.whole.is_some() || !self.loops.is_empty()
    }

    pub(crate) fn note_failure(&mut self, pc: Pc, reason: ExitReason) {
        let failures = self.failures.entry(pc).or_default();
        let counts = reason != ExitReason::Unreached || *failures > 0 || self.discards > 2;
        *failures = failures.saturating_add(counts.into());
    }

    pub(crate) fn hot_loop(&mut self, head: Option<Pc>) -> Option<&mut HotLoop> {
        self.loops.iter_mut().find(|hot| Some(hot.head) == head)
    }

    pub(crate) fn find_loop(&self, head: Pc) -> Option<&HotLoop> {
        self.loops.iter().find(|hot| hot.head == head)
    }

    pub(crate) fn place_of(&mut self, loop_head: Option<Pc>) -> &mut Option<Gc<Compiled>> {
        self.loops.iter_mut().find(|hot| Some(hot.head) == loop_head).map_or(&mut self.whole, |hot| &mut hot.compiled)
    }
}

impl Code {
    /// The count of calls of one that has compiled code.
    pub(crate) const COMPILED: i32 = i32::MIN / 2;

    /// Whether it has been called often enough that inlining it may pay.
    pub fn is_warm(&self, vm: &Vm) -> bool {
        self.warmth.get().is_some() || self.calls_until_hot.get() <= vm.thresholds().calls / 4 + 1
    }

    /// How many of its compiled functions have been thrown away.
    pub fn discards(&self) -> u32 {
        self.jit.read().discards
    }

    /// How often the guards of this instruction, wherever it was inlined, have caused that.
    pub fn failures_at(&self, pc: Pc) -> u8 {
        self.jit.read().failures.get(&pc).copied().unwrap_or(0)
    }

    /// True if the count has run out. It is then left unwritten, since other realms read the line that it is in.
    #[inline(always)]
    pub(crate) fn count_call(&self) -> bool {
        let left = self.calls_until_hot.get();
        if left > 0 {
            self.calls_until_hot.set(left - 1);
        }
        left <= 0
    }

    #[inline(always)]
    pub(crate) fn has_compiled_entry(&self) -> bool {
        self.calls_until_hot.get() == Self::COMPILED
    }

    /// Adds to a loop's count. True when that has run out.
    pub(crate) fn count_iterations(&self, head: Pc, thresholds: Thresholds) -> bool {
        if self.jit.read().find_loop(head).is_none() {
            let jit = &mut *self.jit.write();
            let hot =
                HotLoop { head, iterations: Loose::new(0), is_proven: false, effort: Effort::Quick, compiled: None };
            jit.loops.extend(jit.find_loop(head).is_none().then_some(hot));
        }
        let jit = self.jit.read();
        let Some(HotLoop { iterations, .. }) = jit.find_loop(head).filter(|hot| hot.compiled.is_none()) else {
            return false;
        };
        let is_due = iterations.update(|count| count.saturating_add(thresholds.loop_step.saturating_add(1)))
            >= thresholds.iterations;
        if is_due {
            iterations.set(0);
        }
        is_due
    }

    /// Has it compiled at its next call, if that comes soon.
    pub(crate) fn make_due(&self, warmth: Warmth) {
        self.warmth.set(warmth);
        self.calls_until_hot.update(|left| left.min(0));
    }

    pub(crate) fn set_entry(&self, entry: EntryPoint, calls_until_hot: i32) {
        self.entry.set(entry);
        self.calls_until_hot.set(calls_until_hot);
    }
}
