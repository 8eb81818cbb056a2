//! Signal handlers. They only note the signal and wake the main thread, which serves it at a safepoint.

use super::Waker;
use crate::{Doorbell, Interrupt};
use libc::c_int;
use std::io;
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::thread::{self, Thread};

/// Sent between threads, only to make a system call fail with `EINTR`.
pub const NUDGE: c_int = libc::SIGVTALRM;

/// Bit `n - 1` for signal `n`. Signals belong to the process, so this cannot be part of a VM.
static PENDING: AtomicU64 = AtomicU64::new(0);
/// How often each has come since it was last taken. A count is raised before its bit is set.
static COUNTS: [AtomicU32; 64] = [const { AtomicU32::new(0) }; _];
/// Null, or a leaked box. A forked child replaces it.
static LISTENER: AtomicPtr<Listener> = AtomicPtr::new(std::ptr::null_mut());

struct Listener {
    doorbell: &'static Doorbell,
    waker: Arc<Waker>,
    reminder: Option<Reminder>,
    /// Calls the unblocking function of the listening thread, which a handler cannot.
    relay: OnceLock<Option<Thread>>,
}

/// A timer that nudges the listening thread. A nudge is lost if it lands just before a system call starts, so
/// each one sets off the next for as long as a signal is pending.
struct Reminder(libc::timer_t);

impl Reminder {
    const DELAY: libc::timespec = libc::timespec { tv_sec: 0, tv_nsec: 10_000_000 };

    fn for_this_thread() -> Option<Self> {
        let mut timer = std::ptr::null_mut();
        // SAFETY: all zeros is a valid `sigevent`, and `timer_create` writes only the timer.
        let status = unsafe {
            let mut event: libc::sigevent = std::mem::zeroed();
            event.sigev_notify = libc::SIGEV_THREAD_ID;
            event.sigev_signo = NUDGE;
            event.sigev_notify_thread_id = libc::gettid();
            libc::timer_create(libc::CLOCK_MONOTONIC, &raw mut event, &raw mut timer)
        };
        (status == 0).then_some(Self(timer))
    }

    fn start(&self) {
        let once = libc::itimerspec { it_interval: libc::timespec { tv_sec: 0, tv_nsec: 0 }, it_value: Self::DELAY };
        // SAFETY: the timer is never deleted, and `timer_settime` may be called from a handler.
        unsafe { libc::timer_settime(self.0, 0, &raw const once, std::ptr::null_mut()) };
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disposition {
    /// Noted for [`take`].
    Catch,
    Ignore,
    SystemDefault,
}

/// Has the signals caught from now on reported to the calling thread, which must last as long as the process.
pub fn listen(doorbell: &'static Doorbell, waker: Arc<Waker>) {
    waker.attach();
    PENDING.store(0, SeqCst);
    COUNTS.iter().for_each(|count| count.store(0, SeqCst));
    let listener = Listener { doorbell, waker, reminder: Reminder::for_this_thread(), relay: OnceLock::new() };
    LISTENER.store(Box::into_raw(Box::new(listener)), SeqCst);
    drop(set_disposition(NUDGE, Disposition::Catch));
}

/// From now on a signal also ends a wait of the listening thread that has an [`super::Unblocker`].
pub fn relay_to_unblockers() {
    // SAFETY: a listener is never freed or changed.
    let Some(Listener { waker, relay, .. }) = (unsafe { LISTENER.load(SeqCst).as_ref() }) else { return };
    let pass_on = || {
        loop {
            thread::park();
            if any_pending() {
                waker.interrupt_call();
            }
        }
    };
    // Without a thread to spare, the signal waits for the call to end.
    relay.get_or_init(|| Some(thread::Builder::new().stack_size(64 << 10).spawn(pass_on).ok()?.thread().clone()));
}

extern "C" fn note(signal: c_int) {
    // SAFETY: a listener is never freed or changed.
    let Some(Listener { doorbell, waker, reminder, relay }) = (unsafe { LISTENER.load(SeqCst).as_ref() }) else {
        return;
    };
    if signal == NUDGE {
        if let Some(reminder) = reminder.as_ref().filter(|_| any_pending()) {
            reminder.start();
        }
        return;
    }
    COUNTS[signal as usize - 1].fetch_add(1, SeqCst);
    PENDING.fetch_or(1 << (signal - 1), SeqCst);
    doorbell.ring(Interrupt::External);
    // This is an atomic swap and a futex call, both safe in a handler.
    waker.unpark();
    relay.get().into_iter().flatten().for_each(Thread::unpark);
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

/// The lowest signal that has been caught more often than it has been taken.
pub fn take() -> Option<c_int> {
    loop {
        let before =
            PENDING.fetch_update(SeqCst, SeqCst, |pending| (pending != 0).then(|| pending & (pending - 1))).ok()?;
        let index = before.trailing_zeros();
        if let Ok(count) = COUNTS[index as usize].fetch_update(SeqCst, SeqCst, |count| count.checked_sub(1)) {
            PENDING.fetch_or(u64::from(count > 1) << index, SeqCst);
            return Some(index as c_int + 1);
        }
    }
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
