//! System calls that may take long: other threads run meanwhile, and an interrupt ends them.

use super::{State, current, interrupts};
use crate::errno::os_error;
use crate::os::checked;
use boule_vm::thread::signals::NUDGE;
use boule_vm::{Result, Vm};
use std::io::{self, ErrorKind};
use std::time::Instant;

/// The VM's hook for system calls, once there is a second thread.
pub(super) fn release_lock_for(vm: &mut Vm, call: &mut dyn FnMut()) {
    let thread = current(vm);
    let waker = thread.view(vm).waker.clone();
    // One that is reporting its end must not look as if it had stopped already.
    thread.edit(vm).state = if thread.view(vm).exception.is_some() { State::Runnable } else { State::Sleeping };
    waker.interruptible(|| {
        if interrupts::is_due(vm, thread) {
            waker.interrupt_call();
        }
        vm.unlocked(call);
    });
    thread.edit(vm).state = State::Runnable;
    if !thread.view(vm).pending.is_empty() || interrupts::is_due(vm, thread) {
        vm.interrupts().request(boule_vm::Interrupt::External);
    }
}

/// Runs `call` without the lock. Interrupts wait for the next safepoint, so its result cannot be lost.
pub fn unlocked<T>(vm: &mut Vm, call: impl FnOnce() -> T) -> T {
    let (mut call, mut result) = (Some(call), None);
    (vm.hooks().blocking)(vm, &mut || result = call.take().map(|call| call()));
    result.expect("the hook runs the call once")
}

/// The safepoint before and after a wait, at which interrupts that are masked `:on_blocking` get through too.
pub fn serve_interrupts(vm: &mut Vm) -> Result<()> {
    interrupts::deliver(vm, true)?;
    vm.poll()
}

/// Makes the call without the lock, again and again for as long as interrupts end it but do not raise.
pub fn blocking_call<T>(vm: &mut Vm, mut call: impl FnMut() -> io::Result<T>) -> Result<io::Result<T>> {
    loop {
        serve_interrupts(vm)?;
        match unlocked(vm, &mut call) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            result => return Ok(result),
        }
    }
}

/// Waits once, until a descriptor is ready, the deadline passes or something interrupts.
pub fn poll_descriptors(vm: &mut Vm, entries: &mut [libc::pollfd], deadline: Option<Instant>) -> Result<()> {
    poll_until_interrupt(vm, entries, deadline)?;
    serve_interrupts(vm)
}

/// As [`poll_descriptors`], but it leaves interrupts for the caller to serve.
pub fn poll_until_interrupt(vm: &mut Vm, entries: &mut [libc::pollfd], deadline: Option<Instant>) -> Result<()> {
    let mut result = Ok(0);
    let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
    let limit = left.map(|left| libc::timespec { tv_sec: left.as_secs() as i64, tv_nsec: left.subsec_nanos().into() });
    // A signal that came between the look at the interrupts and the call would go unnoticed, so its nudge is held
    // back until `ppoll` lets it in.
    // SAFETY: zeros are a valid `sigset_t`; the sets, the entries and the limit all outlive the calls.
    unsafe {
        let [mut nudge, mut usual]: [libc::sigset_t; 2] = std::mem::zeroed();
        libc::sigaddset(&mut nudge, NUDGE);
        libc::pthread_sigmask(libc::SIG_BLOCK, &nudge, &mut usual);
        if !interrupts::is_due(vm, current(vm)) {
            let limit = limit.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
            let count = entries.len() as libc::nfds_t;
            result = unlocked(vm, || checked(libc::ppoll(entries.as_mut_ptr(), count, limit, &usual)));
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &usual, std::ptr::null_mut());
    }
    match result {
        Err(error) if error.kind() != ErrorKind::Interrupted => Err(os_error(vm, &error, "")),
        _ => Ok(()),
    }
}
