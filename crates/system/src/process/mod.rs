//! Processes: their ids, and forking.

mod identity;
mod resources;
mod session;
mod title;

pub use identity::{GroupId, UserId};
pub use resources::{Limit, resource_named};
pub use title::assign_program_name;

use crate::errno::os_error;
use crate::{io, thread};
use boule_core::numbers::random;
use boule_vm::{Result, Value, Vm, method};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

#[method(Process, "pid", module_function)]
fn process_id(_: &Vm, _: Value) -> u32 {
    /// Zero until it is asked for in this process. Loggers ask for every line, and it takes a system call.
    static KNOWN: AtomicU32 = AtomicU32::new(0);
    static WATCHES_FORKS: OnceLock<bool> = OnceLock::new();
    extern "C" fn forget() {
        KNOWN.store(0, Ordering::Relaxed);
    }
    if let known @ 1.. = KNOWN.load(Ordering::Relaxed) {
        return known;
    }
    let id = std::process::id();
    // SAFETY: the handler only stores to an atomic.
    if *WATCHES_FORKS.get_or_init(|| unsafe { libc::pthread_atfork(None, None, Some(forget)) } == 0) {
        KNOWN.store(id, Ordering::Relaxed);
    }
    id
}

#[method(Process, "ppid", module_function)]
fn parent_id(_: &Vm, _: Value) -> u32 {
    std::os::unix::process::parent_id()
}

/// Output that cannot be written first is left in the buffers of both processes.
fn fork_with_output(vm: &mut Vm) -> Result<i32> {
    if vm.is_confined() {
        return Err(vm.isolation_error("can not fork from non-main Ractors"));
    }
    io::flush_standard_output(vm)?;
    vm.stop_world();
    io::write_what_fits(vm);
    let child = thread::fork(vm).map_err(|error| os_error(vm, &error, " - fork(2)"))?;
    if child == 0 {
        random::forget_seed(vm);
        crate::ractor::end_others(vm);
    }
    Ok(child)
}

#[method(Process, "_fork", singleton)]
fn fork_process(vm: &mut Vm, _: Value) -> Result<i32> {
    let child = fork_with_output(vm)?;
    if child == 0 {
        io::leave_output_to_parent(vm);
    }
    Ok(child)
}

#[method(Process, "warmup", module_function)]
fn warmup(vm: &mut Vm, _: Value) -> Result<bool> {
    vm.warm_up();
    vm.poll()?;
    Ok(true)
}
