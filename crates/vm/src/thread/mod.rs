//! The machinery under threads, fibers and signals, behind a safe interface. Their Ruby side is the core library's.
//!
//! Invariant: a thread touches the VM only while it holds the lock, and leaves its context before it
//! lets go, so the collector finds every other stack at rest.

mod fork;
mod lock;
mod safepoint;
pub mod signals;
mod strand;
mod waker;

pub use fork::with_signals_blocked;
pub(crate) use lock::Lock;
pub use strand::Strand;
pub use waker::{Unblocker, Waker};

use crate::context::{Context, StackSizes};
use crate::{Gc, Vm};
use std::sync::Arc;
use std::sync::mpsc::sync_channel;

/// What the system and the standard library may have used of a new thread's stack.
const STARTUP_BYTES: usize = 256 << 10;

struct Launch(&'static mut Vm, Gc<Context>);

// SAFETY: no other thread refers to the `Vm`, and the new one uses neither field until it holds the lock.
unsafe impl Send for Launch {}

impl Vm {
    /// Starts a thread that waits for the lock, runs `body` in a new context, and ends. The context's
    /// owner is what `body` has to work from. The caller keeps the context alive from then on.
    pub fn spawn_thread(
        &mut self,
        context: Gc<Context>,
        waker: Arc<Waker>,
        body: fn(&mut Self),
    ) -> std::io::Result<()> {
        share_allocator_arenas();
        let (lock, doorbell, bytes) = (self.realm.lock.get(), self.doorbell(), StackSizes::get().thread.machine);
        let (sender, launches) = sync_channel(1);
        let run = move || {
            let Ok(Launch(vm, context)) = launches.recv() else { return };
            let top = crate::context::stack_pointer();
            waker.attach();
            lock.acquire(doorbell, 0);
            vm.take_over_realm();
            vm.run_context(context, top - (bytes - STARTUP_BYTES)..top, |vm| run_below(vm, body));
            let lock = vm.realm.lock.get();
            vm.retire();
            lock.release();
        };
        std::thread::Builder::new().stack_size(bytes).spawn(run)?;
        // A `Vm` is never freed, so none is made for a thread that could not start.
        sender.send(Launch(self.sibling(), context)).map_err(|_| std::io::ErrorKind::BrokenPipe.into())
    }

    /// Runs `call` while other threads may have the lock. It must not touch any Ruby object.
    pub fn unlocked<T>(&mut self, call: impl FnOnce() -> T) -> T {
        self.unlocked_lending(|_| call())
    }

    /// [`Vm::unlocked`] for a call that may use [`Vm::relocked`].
    pub fn unlocked_lending<T>(&mut self, call: impl FnOnce(*mut Self) -> T) -> T {
        let (realm, doorbell) = (self.realm, self.doorbell());
        self.leave_context(|vm| {
            vm.hand_over_realm();
            let priority = realm.lock.get().release();
            let result = call(vm);
            // If the call has forked, this is the child's own lock.
            realm.lock.get().acquire(doorbell, priority);
            vm.take_over_realm();
            result
        })
    }

    /// Takes the lock back for `body`, from inside the call that [`Vm::unlocked_lending`] is making.
    ///
    /// # Safety
    /// This is the calling thread's `Vm`, which is inside such a call and not otherwise in use.
    pub unsafe fn relocked<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        self.realm.lock.get().acquire(self.doorbell(), 0);
        self.take_over_realm();
        let result = self.visit_context(body);
        let lock = self.realm.lock.get();
        self.hand_over_realm();
        lock.release();
        result
    }

    /// Scales the running thread's time slices by two to this power.
    pub fn set_thread_priority(&self, priority: i8) {
        self.realm.lock.get().set_priority(priority);
    }

    /// Whether another thread has waited a whole time slice. It then also requests [`crate::Interrupt::External`].
    pub fn is_slice_over(&self) -> bool {
        self.realm.lock.get().is_slice_over()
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
