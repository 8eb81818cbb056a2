//! What is worth compiling.
//!
//! Compiling a unit costs about what 2,000 of its calls then save. One that has had fewer is compiled only in the hope of
//! more, so all such hopes together get a small share of the time.

use crate::code::{Code, Warmth};
use crate::frame::FramePtr;
use crate::{Gc, Vm};
use boule_bytecode::Pc;
use std::time::Duration;

/// There is time to spare while compiling has taken no more than one part in so many.
const SHARE: u32 = 40;
/// Otherwise a unit or a loop must go on to so many times its threshold more.
const PROOF: i32 = 6;
/// A profile of fewer calls would miss too much.
const FEWEST_CALLS: i32 = 32;

/// Of all the process's threads.
pub(super) fn processor_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it only writes the time, and cannot fail for this clock.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &raw mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

impl Vm {
    fn has_time_to_spare(&self, now: Duration) -> bool {
        self.runtime.compiled.time_spent.get() * SHARE <= now
    }

    /// Whether to compile the code of a frame, now that its count has run out and been set again.
    pub(super) fn is_due(&self, frame: FramePtr) -> bool {
        let (code, now, thresholds) = (frame.running_code(), processor_time(), self.thresholds());
        let before = code.warmth.get().filter(|before| before.is_recent(now));
        code.warmth.set(Warmth::new(now, false));
        let Some(before) = before.filter(|_| thresholds.is_thrifty) else { return !thresholds.is_thrifty };
        if !before.is_proven() && !self.has_time_to_spare(now) {
            code.warmth.set(Warmth::new(now, true));
            code.calls_until_hot.set(PROOF * thresholds.calls);
            return false;
        }
        // A block is better compiled as a part of what it is written in.
        let would_take_it = |outer: &Gc<Code>| {
            outer.never_captured.holds()
                && outer.jit.read().whole.is_none()
                && outer.calls_until_hot.get() > 0
                && (outer.warmth.get().is_some() || outer.calls_until_hot.get() <= thresholds.calls - FEWEST_CALLS)
        };
        let Some(outer) = frame.enclosing().and_then(FramePtr::ruby_code).filter(would_take_it) else { return true };
        code.warmth.set(Warmth::new(now, true));
        outer.make_due(Warmth::new(now, true));
        false
    }

    /// The same for a loop.
    pub(super) fn is_loop_due(&self, code: &Code, head: Pc) -> bool {
        let (mut jit, thresholds) = (code.jit.write(), self.thresholds());
        // Another realm may have compiled it meanwhile.
        if jit.find_loop(head).is_some_and(|hot| hot.compiled.is_some()) {
            return false;
        }
        let unproven = jit.hot_loop(Some(head)).filter(|hot| thresholds.is_thrifty && !hot.is_proven);
        let Some(hot) = unproven.filter(|_| !self.has_time_to_spare(processor_time())) else { return true };
        hot.is_proven = true;
        hot.iterations.set((1 - PROOF) * thresholds.iterations);
        false
    }
}
