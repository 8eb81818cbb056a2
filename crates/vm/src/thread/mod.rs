//! The machinery under threads, fibers and signals, behind a safe interface. Their Ruby side is the core library's.
//!
//! Invariant: a thread touches the VM only while it holds its realm's lock, and leaves its context before it
//! lets go, so the collector finds every other stack at rest.

mod company;
mod fork;
mod lock;
mod processor;
mod realms;
mod safepoint;
pub mod signals;
mod strand;
mod waker;
mod world;

pub(crate) use company::Standing;
pub use fork::with_signals_blocked;
pub(crate) use lock::Lock;
pub use realms::Errand;
pub(crate) use realms::Realms;
pub use strand::Strand;
pub use waker::{Unblocker, Waker};
pub use world::Contention;
pub(crate) use world::World;

use crate::context::{Context, StackSizes};
use crate::{Gc, Vm};
use std::ops::Range;
use std::sync::Arc;

/// What the system and the standard library may have used of a new thread's stack.
const STARTUP_BYTES: usize = 256 << 10;

/// # Safety
/// `run` uses what it has captured only as the locks of realms allow. It is given the range of the new thread's stack.
unsafe fn start_system_thread(waker: Arc<Waker>, run: impl FnOnce(Range<usize>) + 'static) -> std::io::Result<()> {
    struct Launch<F>(F);
    // SAFETY: the caller's promise.
    unsafe impl<F> Send for Launch<F> {}

    let (launch, bytes) = (Launch(run), StackSizes::get().thread.machine);
    let begin = move || {
        let (launch, top) = (launch, crate::context::stack_pointer());
        waker.attach();
        (launch.0)(top - (bytes - STARTUP_BYTES)..top);
    };
    std::thread::Builder::new().stack_size(bytes).spawn(begin).map(drop)
}

impl Vm {
    /// Starts a thread that waits for the lock, runs `body` in a new context, and ends. The context's
    /// owner is what `body` has to work from. The caller keeps the context alive from then on.
    pub fn spawn_thread(
        &mut self,
        context: Gc<Context>,
        waker: Arc<Waker>,
        body: fn(&mut Self),
    ) -> std::io::Result<()> {
        limit_allocator_arenas(|| 2);
        let deputy = self.realm.deputy();
        let run = move |stack| {
            deputy.realm.lock.get().acquire(deputy.doorbell(), 0);
            let vm = deputy.sibling();
            vm.enter_world();
            vm.run_context(context, stack, |vm| run_below(vm, body));
            vm.end_thread();
        };
        // SAFETY: it takes the lock before all else.
        unsafe { start_system_thread(waker, run) }
    }

    fn end_thread(&'static mut self) {
        let lock = self.realm.lock.get();
        self.leave_world();
        self.retire();
        lock.release();
    }

    /// Runs `call` while other threads may have the lock. It must not touch any Ruby object.
    pub fn unlocked<T>(&mut self, call: impl FnOnce() -> T) -> T {
        self.unlocked_lending(|_| call())
    }

    /// [`Vm::unlocked`] for a call that may use [`Vm::relocked`].
    pub fn unlocked_lending<T>(&mut self, call: impl FnOnce(*mut Self) -> T) -> T {
        let (realm, doorbell) = (self.realm, self.doorbell());
        self.leave_context(|vm| {
            vm.leave_world();
            let priority = realm.lock.get().release();
            let result = call(vm);
            // If the call has forked, this is the child's own lock.
            realm.lock.get().acquire(doorbell, priority);
            vm.enter_world();
            result
        })
    }

    /// Takes the lock back for `body`, from inside the call that [`Vm::unlocked_lending`] is making.
    ///
    /// # Safety
    /// This is the calling thread's `Vm`, which is inside such a call and not otherwise in use.
    pub unsafe fn relocked<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        self.realm.lock.get().acquire(self.doorbell(), 0);
        self.enter_world();
        let result = self.visit_context(body);
        let lock = self.realm.lock.get();
        self.leave_world();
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

/// glibc gives threads arenas of their own, so that they need not wait for each other. Under one lock they never would,
/// and each arena keeps its own free memory. It reads the limit once, so the first thread or Ractor decides.
fn limit_allocator_arenas(most: fn() -> i32) {
    #[cfg(target_env = "gnu")]
    {
        static ONCE: std::sync::Once = std::sync::Once::new();
        ONCE.call_once(|| {
            let is_tuned = std::env::var("GLIBC_TUNABLES").is_ok_and(|tunables| tunables.contains("arena_max"));
            if !is_tuned && std::env::var_os("MALLOC_ARENA_MAX").is_none() {
                // SAFETY: it only sets a number, which is read when a thread first allocates.
                unsafe { libc::mallopt(libc::M_ARENA_MAX, most()) };
            }
        });
    }
}

/// Keeps the locals of `body` out of the caller's frame, part of which lies above the scanned range.
#[inline(never)]
fn run_below<T>(vm: &mut Vm, body: impl FnOnce(&mut Vm) -> T) -> T {
    std::hint::black_box(body)(vm)
}
