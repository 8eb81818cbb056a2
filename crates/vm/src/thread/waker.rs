//! Getting the attention of a thread that is parked, or waiting in a system call.

use super::signals::NUDGE;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, Thread};
use std::time::Duration;

const NUDGE_INTERVAL: Duration = Duration::from_millis(2);

#[derive(Default)]
pub struct Waker {
    pub(super) thread: OnceLock<(Thread, libc::pthread_t)>,
    calls: Mutex<Calls>,
}

#[derive(Default)]
struct Calls {
    is_inside: bool,
    /// The call in progress should end.
    is_unwanted: bool,
    unblocker: Option<Unblocker>,
}

/// A C extension's way to end its own wait, in place of a signal.
#[derive(Clone, Copy)]
pub struct Unblocker {
    pub function: extern "C" fn(usize),
    pub argument: usize,
}

impl Waker {
    /// Makes this the waker of the calling thread.
    pub fn attach(&self) {
        // SAFETY: `pthread_self` has no preconditions.
        self.thread.get_or_init(|| (thread::current(), unsafe { libc::pthread_self() }));
    }

    fn calls(&self) -> MutexGuard<'_, Calls> {
        self.calls.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Ends the thread's current or next `std::thread::park`.
    pub fn unpark(&self) {
        self.thread.get().inspect(|(thread, _)| thread.unpark());
    }

    /// Runs `body` on the attached thread, with its system calls open to [`Waker::interrupt_call`].
    pub fn interruptible<T>(&self, body: impl FnOnce() -> T) -> T {
        self.calls().is_inside = true;
        let result = body();
        *self.calls() = Calls::default();
        result
    }

    /// As [`Waker::interruptible`], for a wait that only its own function can end.
    pub fn interruptible_by<T>(&self, unblocker: Unblocker, body: impl FnOnce() -> T) -> T {
        self.calls().unblocker = Some(unblocker);
        self.interruptible(body)
    }

    /// Runs `body` as if the thread were in no call, and then goes back to the one that it is in.
    pub fn outside_call<T>(&self, body: impl FnOnce() -> T) -> T {
        let outer = std::mem::take(&mut *self.calls());
        let result = body();
        *self.calls() = Calls { is_unwanted: false, ..outer };
        result
    }

    /// Makes the thread's system call, if it is in one, fail with `EINTR`. One signal is not enough: it
    /// may arrive just before the call starts.
    pub fn interrupt_call(self: &Arc<Self>) {
        let mut calls = self.calls();
        if let Some(Unblocker { function, argument }) = calls.unblocker {
            // The thread cannot leave its call, and free the argument, while `calls` is locked.
            return function(argument);
        }
        if calls.is_inside && !std::mem::replace(&mut calls.is_unwanted, true) {
            drop(calls);
            self.nudge();
            let waker = self.clone();
            let repeat = move || {
                while waker.nudge() {
                    thread::sleep(NUDGE_INTERVAL);
                }
            };
            // Without a thread to spare, the one signal has to do.
            drop(thread::Builder::new().spawn(repeat));
        }
    }

    fn nudge(&self) -> bool {
        let calls = self.calls();
        if let Some(&(_, id)) = self.thread.get().filter(|_| calls.is_unwanted) {
            // SAFETY: the thread is alive, since it cannot leave `interruptible` while `calls` is locked.
            unsafe { libc::pthread_kill(id, NUDGE) };
        }
        calls.is_unwanted
    }
}
