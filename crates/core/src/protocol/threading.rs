//! All that the core needs of threads and fibers, which the crate above it provides.

use boule_vm::{Hash, Result, Trace, Vm, record, state};
use std::time::Duration;

#[derive(Trace)]
pub struct Threading {
    pub nap: fn(&mut Vm, Duration) -> Result<()>,
    pub fiber_locals: fn(&Vm) -> Option<Hash>,
}
record!(mut Threading as "threading");
state!(Threading, Process);

/// For a VM with one thread and no fibers.
impl Default for Threading {
    fn default() -> Self {
        let nap = |vm: &mut Vm, duration| {
            std::thread::park_timeout(duration);
            vm.poll()
        };
        Self { nap, fiber_locals: |_| None }
    }
}

/// Parks the thread for up to this long while others run, and then serves its interrupts.
pub(crate) fn nap(vm: &mut Vm, duration: Duration) -> Result<()> {
    (vm.state::<Threading>().view(vm).nap)(vm, duration)
}

/// What `Thread#[]` reads.
pub(crate) fn fiber_locals(vm: &Vm) -> Option<Hash> {
    (vm.state::<Threading>().view(vm).fiber_locals)(vm)
}
