//! C code that runs without the lock, and calls back with it.

use super::{State, current, interrupts, is_foremost};
use boule_vm::thread::{Unblocker, signals};
use boule_vm::{Interrupt, Vm};

/// How another thread, or a signal, ends the call early.
#[derive(Clone, Copy)]
pub enum Unblocking {
    Never,
    /// Its system call fails with `EINTR`.
    Signal,
    Function(Unblocker),
}

/// Whether the running thread has an interrupt that a wait would be ended for.
pub fn is_interrupted(vm: &Vm) -> bool {
    interrupts::is_due(vm, current(vm))
}

/// Runs `call` without the lock, and gives it the `Vm` for [`relocked`]. Interrupts wait for the next safepoint.
pub fn unlocked<T>(vm: &mut Vm, unblocking: Unblocking, call: impl FnOnce(*mut Vm) -> T) -> T {
    let thread = current(vm);
    let waker = thread.view(vm).waker.clone();
    if matches!(unblocking, Unblocking::Function(_)) && is_foremost(vm, thread) {
        signals::relay_to_unblockers();
    }
    thread.edit(vm).state = State::Sleeping;
    let run = || {
        if interrupts::is_due(vm, thread) {
            waker.interrupt_call();
        }
        vm.unlocked_lending(call)
    };
    let result = match unblocking {
        Unblocking::Never => run(),
        Unblocking::Signal => waker.interruptible(run),
        Unblocking::Function(unblocker) => waker.interruptible_by(unblocker, run),
    };
    thread.edit(vm).state = State::Runnable;
    if !thread.view(vm).pending.is_empty() || interrupts::is_due(vm, thread) {
        vm.interrupts().request(Interrupt::External);
    }
    result
}

/// # Safety
/// The calling thread is inside the call that [`unlocked`] gave this `Vm` to.
pub unsafe fn relocked<T>(vm: *mut Vm, body: impl FnOnce(&mut Vm) -> T) -> T {
    let run = |vm: &mut Vm| {
        let thread = current(vm);
        let waker = thread.view(vm).waker.clone();
        thread.edit(vm).state = State::Runnable;
        let result = waker.outside_call(|| body(vm));
        thread.edit(vm).state = State::Sleeping;
        if interrupts::is_due(vm, thread) {
            waker.interrupt_call();
        }
        result
    };
    // SAFETY: the caller's promise.
    unsafe { (*vm).relocked(run) }
}
