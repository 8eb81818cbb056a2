//! Signal handlers. They only note the signal and wake the main thread, which serves it at a safepoint.

use super::Waker;
use crate::{Interrupt, Interrupts};
use libc::c_int;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering::SeqCst};

/// Sent between threads, only to make a system call fail with `EINTR`.
pub const NUDGE: c_int = libc::SIGVTALRM;

/// Bit `n - 1` for signal `n`. Signals belong to the process, so this cannot be part of a VM.
static PENDING: AtomicU64 = AtomicU64::new(0);
/// Null, or a leaked box. A forked child replaces it.
static LISTENER: AtomicPtr<(&'static Interrupts, Arc<Waker>)> = AtomicPtr::new(std::ptr::null_mut());

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disposition {
    /// Noted for [`take`].
    Catch,
    Ignore,
    SystemDefault,
}

/// Has the signals caught from now on reported to the calling thread, which must last as long as the process.
pub fn listen(interrupts: &'static Interrupts, waker: Arc<Waker>) {
    waker.attach();
    PENDING.store(0, SeqCst);
    LISTENER.store(Box::into_raw(Box::new((interrupts, waker))), SeqCst);
    drop(set_disposition(NUDGE, Disposition::Catch));
}

extern "C" fn note(signal: c_int) {
    // SAFETY: a listener is never freed or changed.
    let Some((interrupts, waker)) = unsafe { LISTENER.load(SeqCst).as_ref() }.filter(|_| signal != NUDGE) else {
        return;
    };
    PENDING.fetch_or(1 << (signal - 1), SeqCst);
    interrupts.request(Interrupt::External);
    // This is an atomic swap and a futex call, both safe in a handler.
    waker.unpark();
    if let Some(&(_, listener)) = waker.thread.get() {
        // SAFETY: the listening thread is alive, and `pthread_kill` may be called from a handler.
        unsafe { libc::pthread_kill(listener, NUDGE) };
    }
}

/// Returns the previous disposition.
pub fn set_disposition(signal: c_int, disposition: Disposition) -> io::Result<Disposition> {
    // SAFETY: all zeros is a valid `sigaction`, and `note` does only what a handler may.
    let previous = unsafe {
        let [mut new, mut old]: [libc::sigaction; 2] = std::mem::zeroed();
        new.sa_sigaction = match disposition {
            Disposition::Catch => note as extern "C" fn(c_int) as libc::sighandler_t,
            Disposition::Ignore => libc::SIG_IGN,
            Disposition::SystemDefault => libc::SIG_DFL,
        };
        if libc::sigaction(signal, &new, &mut old) != 0 {
            return Err(io::Error::last_os_error());
        }
        old.sa_sigaction
    };
    Ok(match previous {
        libc::SIG_IGN => Disposition::Ignore,
        libc::SIG_DFL => Disposition::SystemDefault,
        _ => Disposition::Catch,
    })
}

pub fn any_pending() -> bool {
    PENDING.load(SeqCst) != 0
}

/// The lowest signal that has been caught and not yet taken.
pub fn take() -> Option<c_int> {
    let before =
        PENDING.fetch_update(SeqCst, SeqCst, |pending| (pending != 0).then(|| pending & (pending - 1))).ok()?;
    Some(before.trailing_zeros() as c_int + 1)
}

pub fn send(process: libc::pid_t, signal: c_int) -> io::Result<()> {
    // SAFETY: `kill` touches no memory.
    if unsafe { libc::kill(process, signal) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Returns only if the signal is not one that ends a process.
pub fn die_of(signal: c_int) {
    drop(set_disposition(signal, Disposition::SystemDefault));
    // SAFETY: `raise` touches no memory.
    unsafe { libc::raise(signal) };
}
