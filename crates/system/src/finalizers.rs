//! Running finalizers: those of the dead at the next safepoint, and the rest at exit.

use crate::report::report;
use crate::thread::{self, Thread};
use boule_core::memory::object_space::{Finalizer, Finalizers};
use boule_vm::{Builtin, Gc, Interrupt, Result, Trace, Vm, record, setup, state, sym};

/// The thread that is running them: one finalizer does not interrupt another.
#[derive(Default, Trace)]
struct Runner(Option<Gc<Thread>>);
record!(mut Runner as "finalizer runner");
state!(Runner, Realm);

setup!(|vm| {
    vm.set_hooks(|hooks| hooks.external_interrupt = serve);
    Ok(())
});

/// The VM's hook for [`Interrupt::External`]: the thread's own interrupts, then the finalizers that are due.
fn serve(vm: &mut Vm) -> Result<()> {
    if thread::current(vm).view(vm).is_atomic() {
        return Ok(());
    }
    let served = thread::serve_safepoint(vm);
    if served.is_err() {
        // Finalizers that are due get the next safepoint.
        vm.interrupts().request(Interrupt::External);
    }
    served.and_then(|()| run_due_finalizers(vm))
}

fn call(vm: &mut Vm, (callable, id): Finalizer) -> Result<()> {
    let Err(unwind) = vm.send(callable, sym!("call"), &[id]) else { return Ok(()) };
    let exception = vm.rescue(vm.class(Builtin::Exception)).ok_or(unwind)?;
    if !vm.is_silent() {
        let shown = vm.inspect_text(callable)?;
        vm.warn(format!("Exception in finalizer {shown}"))?;
        report(vm, exception);
    }
    Ok(())
}

fn drain(vm: &mut Vm) -> Result<()> {
    let finalizers = vm.state::<Finalizers>();
    std::iter::from_fn(|| finalizers.take_due()).try_for_each(|finalizer| call(vm, finalizer))
}

pub fn run_due_finalizers(vm: &mut Vm) -> Result<()> {
    let finalizers = vm.state::<Finalizers>();
    if !finalizers.any_due() || vm.state::<Runner>().view(vm).0.is_some_and(|runner| runner.view(vm).is_alive()) {
        return Ok(());
    }
    vm.state::<Runner>().edit(vm).0 = Some(thread::current(vm));
    // What a finalizer raises is only reported, so a signal or a timeout must wait until they are over.
    let result = thread::uninterrupted(vm, drain);
    vm.state::<Runner>().edit(vm).0 = None;
    result.and_then(|()| vm.poll())
}

/// Runs the finalizers of the living too, and any that those define.
pub fn run_all_finalizers(vm: &mut Vm) {
    let finalizers = vm.state::<Finalizers>();
    vm.state::<Runner>().edit(vm).0 = Some(thread::current(vm));
    loop {
        finalizers.make_all_due();
        if !finalizers.any_due() {
            return;
        }
        // The program is over, so a jump out of a finalizer has nowhere to go.
        let _ = thread::uninterrupted(vm, drain);
    }
}
