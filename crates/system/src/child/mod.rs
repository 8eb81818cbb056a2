//! Waiting for child processes, and their statuses.

use crate::errno::os_error;
use crate::os::process;
use crate::thread;
use boule_core::protocol::arguments::Int;
use boule_vm::global::read_only;
use boule_vm::{NIL, Nilable, Result, Value, Vm, class, known_class, method, setup, sym};

class!(Process::Status < Object);
class!(Process::Waiter < Thread);

setup!(|vm| {
    let process = vm.class(known_class!(Process));
    vm.define_constant(process, "WNOHANG", libc::WNOHANG.into());
    vm.define_constant(process, "WUNTRACED", libc::WUNTRACED.into());
    vm.define_global("$?", Some(|vm, _| Ok(last_status(vm, NIL))), Some(read_only), NIL);
    Ok(())
});

#[method(Process, "last_status", singleton)]
fn last_status(vm: &Vm, _: Value) -> Value {
    vm.field(thread::current(vm).into(), sym!("@__last_status"))
}

/// The status of a child that has changed state, or nil if `WNOHANG` finds none.
#[method(Process, "__wait", singleton)]
pub fn wait(vm: &mut Vm, _: Value, Int(child): Int, flags: Nilable<Int>) -> Result<Value> {
    let flags = flags.0.map_or(0, |flags| flags.0);
    if flags & libc::WNOHANG == 0
        && let Some(status) =
            crate::fiber::scheduler::try_hook(vm, sym!("process_wait"), &[child.into(), flags.into()])?
    {
        let is_status = vm.is_a(status, vm.class(known_class!(Process::Status)));
        return if is_status { Ok(status) } else { Err(vm.wrong_type(status, "Process::Status")) };
    }
    match thread::blocking_call(vm, || process::wait(child, flags))? {
        Ok((0, _)) => Ok(NIL),
        Ok((child, bits)) => Ok(new_status(vm, NIL, child.into(), bits.into())),
        Err(error) => Err(os_error(vm, &error, "")),
    }
}

#[method(Process::Status, "__new", singleton)]
pub fn new_status(vm: &Vm, _: Value, child: Value, bits: Value) -> Value {
    let status = vm.new_instance(vm.class(known_class!(Process::Status)));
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
