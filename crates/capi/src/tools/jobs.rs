//! Postponed jobs: what a signal handler asks to have run at the next safepoint.

use crate::boundary::call_in;
use crate::prelude::*;
use boule_vm::{Doorbell, Interrupt};
use std::num::NonZeroUsize;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, Ordering::SeqCst};

/// Each job's function, or zero, and its data. All of this is for handlers, which can reach no `Vm`.
static JOBS: [(AtomicUsize, AtomicU64); 32] = [const { (AtomicUsize::new(0), AtomicU64::new(0)) }; _];
static TRIGGERED: AtomicU32 = AtomicU32::new(0);
static DOORBELL: OnceLock<&'static Doorbell> = OnceLock::new();

pub fn listen(vm: &Vm) {
    DOORBELL.get_or_init(|| vm.doorbell());
}

pub(super) fn ring() {
    DOORBELL.get().inspect(|doorbell| doorbell.ring(Interrupt::External));
}

#[api]
fn rb_postponed_job_preregister(_flags: u32, function: usize, data: u64) -> u32 {
    let is_ours = |own: &AtomicUsize| {
        own.compare_exchange(0, function, SeqCst, SeqCst).err().is_none_or(|taken| taken == function)
    };
    JOBS.iter()
        .position(|(own, _)| is_ours(own))
        .inspect(|&index| JOBS[index].1.store(data, SeqCst))
        .map_or(u32::MAX, |index| index as u32)
}

#[api]
fn rb_postponed_job_trigger(job: u32) {
    TRIGGERED.fetch_or(1u32.checked_shl(job).unwrap_or(0), SeqCst);
    ring();
}

#[api(rb_postponed_job_register_one)]
fn rb_postponed_job_register(flags: u32, function: usize, data: u64) -> i32 {
    let job = rb_postponed_job_preregister(flags, function, data);
    rb_postponed_job_trigger(job);
    (job != u32::MAX).into()
}

pub fn run_triggered(vm: &mut Vm) -> Result<()> {
    super::frames::take_sample_if_wanted(vm);
    while let Some(index) = Some(TRIGGERED.load(SeqCst).trailing_zeros()).filter(|&index| index < u32::BITS) {
        TRIGGERED.fetch_and(!(1 << index), SeqCst);
        let (function, data) = &JOBS[index as usize];
        if let Some(function) = NonZeroUsize::new(function.load(SeqCst)) {
            call_in(vm, Scope::NONE, Function(function), [data.load(SeqCst)]).inspect_err(|_| ring())?;
        }
    }
    Ok(())
}
