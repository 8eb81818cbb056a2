//! Processes: their ids, forking and waiting.

mod identity;
mod resources;
mod session;
mod title;

pub use identity::{GroupId, UserId, supplementary_groups, unsigned_int};
pub use resources::{Limit, resource_named};
pub use session::strict_flag;
pub use title::assign_program_name;

use crate::errno::{Int, os_error};
use crate::{io, thread};
use boule_vm::global::read_only;
use boule_vm::{Block, NIL, Nilable, Result, Value, Vm, class, method, setup, sym};

class!(Process::Status < Object);
class!(Process::Waiter < Thread);

setup!(|vm| {
    let process = vm.class_named("Process");
    vm.define_constant(process, "WNOHANG", libc::WNOHANG.into());
    vm.define_constant(process, "WUNTRACED", libc::WUNTRACED.into());
    vm.define_global("$?", Some(|vm| Ok(last_status(vm, NIL))), Some(read_only), NIL);
    Ok(())
});

#[method(Process, "pid", module_function)]
fn process_id(_: &Vm, _: Value) -> u32 {
    std::process::id()
}

#[method(Process, "ppid", module_function)]
fn parent_id(_: &Vm, _: Value) -> u32 {
    std::os::unix::process::parent_id()
}

#[method(Process, "last_status", singleton)]
fn last_status(vm: &Vm, _: Value) -> Value {
    vm.field(thread::current(vm).into(), sym!("@__last_status"))
}

/// Output that cannot be written first is left in the buffers of both processes.
fn fork_with_output(vm: &mut Vm) -> Result<i32> {
    io::flush_standard_output(vm)?;
    io::write_what_fits(vm);
    let child = thread::fork(vm).map_err(|error| os_error(vm, &error, " - fork(2)"))?;
    if child == 0 {
        crate::random::forget_seed(vm);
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

/// It goes through `Process._fork`, which libraries override to hear of every fork.
#[method(Kernel, "fork", module_function)]
#[method(Process, "fork", singleton)]
fn fork(vm: &mut Vm, _: Value, block: Block) -> Result<Option<i64>> {
    let parent = std::process::id();
    let child =
        vm.send(vm.class_named("Process").into(), sym!("_fork"), &[]).and_then(|child| vm.convert::<i64>(child));
    // An override can fail in the child, which must still not go on with its parent's code.
    if block.is_given() && child.as_ref().map_or(std::process::id() != parent, |&child| child == 0) {
        let result = child.and_then(|_| vm.call_block(block, &[])).map(drop);
        crate::finish(vm, result).end_process()
    }
    child.map(|child| (child != 0).then_some(child))
}

/// The status of a child that has changed state, or nil if `WNOHANG` finds none.
#[method(Process, "__wait", singleton)]
pub fn wait(vm: &mut Vm, _: Value, Int(child): Int, flags: Nilable<Int>) -> Result<Value> {
    let flags = flags.0.map_or(0, |flags| flags.0);
    if flags & libc::WNOHANG == 0
        && let Some(status) =
            crate::fiber::scheduler::try_hook(vm, sym!("process_wait"), &[child.into(), flags.into()])?
    {
        return Ok(status);
    }
    match thread::blocking_call(vm, || crate::system::process::wait(child, flags))? {
        Ok((0, _)) => Ok(NIL),
        Ok((child, bits)) => Ok(new_status(vm, NIL, child.into(), bits.into())),
        Err(error) => Err(os_error(vm, &error, "")),
    }
}

#[method(Process::Status, "__new", singleton)]
fn new_status(vm: &Vm, _: Value, child: Value, bits: Value) -> Value {
    let status = vm.new_instance(vm.class_named("Process::Status"));
    vm.force_field(status, sym!("@__pid"), child);
    vm.force_field(status, sym!("@__bits"), bits);
    status.freeze();
    status
}

#[method(Process, "__set_last_status", singleton)]
pub fn set_last_status(vm: &Vm, _: Value, status: Value) -> Value {
    vm.force_field(thread::current(vm).into(), sym!("@__last_status"), status);
    status
}
