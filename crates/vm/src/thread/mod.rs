//! The machinery under threads, fibers and signals, behind a safe interface. Their Ruby side is the core library's.
//!
//! Invariant: a thread touches the VM only while it holds the lock, and leaves its context before it
//! lets go, so the collector finds every other stack at rest.

mod fork;
mod lock;
pub mod signals;
mod stacks;
mod strand;
mod waker;

pub(crate) use stacks::Spares;
pub use stacks::StackSizes;
pub use strand::Strand;
pub use waker::Waker;

use crate::context::Context;
use crate::{Gc, Vm, record};
use lock::Lock;
use std::sync::Arc;

/// What the system and the standard library may have used of a new thread's stack.
const STARTUP_BYTES: usize = 256 << 10;

#[derive(Default)]
struct SharedLock {
    lock: Arc<Lock>,
}
record!(SharedLock as "lock");

struct Launch(*mut Vm, Gc<Context>);

// SAFETY: the VM is never freed, and the new thread uses neither field until it holds the lock.
unsafe impl Send for Launch {}

impl Vm {
    fn lock(&self) -> Arc<Lock> {
        self.state::<SharedLock>().lock.clone()
    }

    /// Starts a thread that waits for the lock, runs `body` in a new context, and ends. The context's
    /// owner is what `body` has to work from. The caller keeps the context alive from then on.
    pub fn spawn_thread(
        &mut self,
        context: Gc<Context>,
        waker: Arc<Waker>,
        body: fn(&mut Self),
    ) -> std::io::Result<()> {
        share_allocator_arenas();
        let (lock, interrupts, launch) = (self.lock(), self.interrupts(), Launch(self, context));
        let bytes = StackSizes::get().thread.machine;
        let run = move || {
            let (launch, top) = (launch, crate::context::stack_pointer());
            waker.attach();
            lock.acquire(interrupts, 0);
            // SAFETY: this thread holds the lock.
            let vm = unsafe { &mut *launch.0 };
            vm.run_context(launch.1, top - (bytes - STARTUP_BYTES)..top, |vm| run_below(vm, body));
            lock.release();
        };
        std::thread::Builder::new().stack_size(bytes).spawn(run).map(drop)
    }

    /// Runs `call` while other threads may use the VM. It must not touch any Ruby object.
    pub fn unlocked<T>(&mut self, call: impl FnOnce() -> T) -> T {
        let (lock, interrupts) = (self.lock(), self.interrupts());
        self.leave_context(|_| {
            let priority = lock.release();
            let result = call();
            lock.acquire(interrupts, priority);
            result
        })
    }

    /// Scales the running thread's time slices by two to this power.
    pub fn set_thread_priority(&self, priority: i8) {
        self.state::<SharedLock>().lock.set_priority(priority);
    }

    /// Whether another thread has waited a whole time slice. It then also requests [`crate::Interrupt::External`].
    pub fn is_slice_over(&self) -> bool {
        self.state::<SharedLock>().lock.is_slice_over()
    }
}

/// glibc gives threads arenas of their own, so that they need not wait for each other. Under the lock they never would,
/// and each arena keeps its own free memory. Two are left, because the JIT's thread does run alongside.
fn share_allocator_arenas() {
    #[cfg(target_env = "gnu")]
    {
        static ONCE: std::sync::Once = std::sync::Once::new();
        ONCE.call_once(|| {
            let is_tuned = std::env::var("GLIBC_TUNABLES").is_ok_and(|tunables| tunables.contains("arena_max"));
            if !is_tuned && std::env::var_os("MALLOC_ARENA_MAX").is_none() {
                // SAFETY: it only sets a number, which is read when a thread first allocates.
                unsafe { libc::mallopt(libc::M_ARENA_MAX, 2) };
            }
        });
    }
}

/// Keeps the locals of `body` out of the caller's frame, part of which lies above the scanned range.
#[inline(never)]
fn run_below<T>(vm: &mut Vm, body: fn(&mut Vm) -> T) -> T {
    std::hint::black_box(body)(vm)
}
