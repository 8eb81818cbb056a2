//! `fork`: the child has only the calling thread, so it starts afresh with all that the others shared.

use super::{Lock, Waker, signals};
use crate::Vm;
use std::io;
use std::sync::Arc;

/// Sets the calling thread's signal mask, and returns the previous one.
fn set_signal_mask(mask: libc::sigset_t) -> libc::sigset_t {
    let mut previous = mask;
    // SAFETY: both sets are valid, and only the second is written.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &mask, &mut previous) };
    previous
}

fn all_signals() -> libc::sigset_t {
    // SAFETY: all zeros is a valid `sigset_t`, and `sigfillset` only writes it.
    unsafe {
        let mut all = std::mem::zeroed();
        libc::sigfillset(&mut all);
        all
    }
}

/// No signal is delivered to the calling thread meanwhile, nor ever to a thread that it starts.
pub fn with_signals_blocked<T>(act: impl FnOnce() -> T) -> T {
    let mask = set_signal_mask(all_signals());
    let result = act();
    set_signal_mask(mask);
    result
}

impl Vm {
    /// Returns the child's id, or 0 in the child, where signals are reported to `waker`. The child must abandon the
    /// contexts of the other threads before it collects or starts a thread: the system will reuse their stacks.
    pub fn fork(&mut self, waker: Arc<Waker>) -> io::Result<libc::pid_t> {
        assert!(self.is_world_stopped() && !self.is_confined());
        self.collector().before_fork();
        boule_heap::gaps::plug_once();
        let parent = std::process::id();
        // The child forgets the parent's pending signals, and must not lose one of its own with them.
        let mask = set_signal_mask(all_signals());
        // SAFETY: this thread holds the lock, so no other is in the middle of changing the VM.
        let child = unsafe { libc::fork() };
        let result = if child < 0 { Err(io::Error::last_os_error()) } else { Ok(child) };
        if child == 0 {
            // Threads that no longer exist are in line for the old one.
            self.realm.lock.set(Lock::held());
            self.restart_world();
            signals::listen(self.doorbell(), waker);
            self.restart_compile_time();
            self.collector().inherit(parent);
        }
        self.collector().after_fork();
        set_signal_mask(mask);
        result
    }
}
