//! Child processes: forking and waiting.

mod identity;

use crate::errno::{checked, os_error};
use crate::thread;
use boule_vm::global::read_only;
use boule_vm::{Block, Builtin, NIL, Nilable, Result, Value, Vm, class, method, setup, sym};
use std::io::ErrorKind;

class!(Process::Status < Object);

setup!(|vm| {
    let process = vm.class_named("Process");
    vm.define_constant(process, "WNOHANG", libc::WNOHANG.into());
    vm.define_constant(process, "WUNTRACED", libc::WUNTRACED.into());
    vm.define_global("$?", Some(|vm| Ok(last_status(vm, NIL))), Some(read_only), NIL);
    Ok(())
});

#[method(Process, "last_status", singleton)]
fn last_status(vm: &Vm, _: Value) -> Value {
    vm.field(thread::current(vm).into(), sym!("@__last_status"))
}

#[method(Process, "_fork", singleton)]
fn fork_process(vm: &mut Vm, _: Value) -> Result<i32> {
    // Or both processes would write what is buffered.
    (vm.hooks.flush_output)(vm);
    let child = thread::fork(vm).map_err(|error| os_error(vm, &error, " - fork(2)"))?;
    if child == 0 {
        vm.send(vm.class_named("Random").into(), sym!("srand"), &[])?;
    }
    Ok(child)
}

/// It goes through `Process._fork`, which libraries override to hear of every fork.
#[method(Kernel, "fork", module_function)]
#[method(Process, "fork", singleton)]
fn fork(vm: &mut Vm, _: Value, block: Block) -> Result<Option<i64>> {
    let child = vm.send(vm.class_named("Process").into(), sym!("_fork"), &[])?;
    match vm.convert(child)? {
        0 if block.is_given() => {
            let result = vm.call_block(block, &[]).map(drop);
            crate::finish(vm, result).end_process()
        }
        0 => Ok(None),
        child => Ok(Some(child)),
    }
}

fn c_int(vm: &Vm, number: i64) -> Result<libc::c_int> {
    number
        .try_into()
        .map_err(|_| vm.error(Builtin::RangeError, format!("integer {number} too big to convert to 'int'")))
}

/// The status of a child that has changed state, or nil if `WNOHANG` finds none.
#[method(Process, "__wait", singleton)]
fn wait(vm: &mut Vm, _: Value, child: i64, flags: Nilable<i64>) -> Result<Value> {
    let (child, flags, mut bits) = (c_int(vm, child)?, c_int(vm, flags.0.unwrap_or(0))?, 0);
    (vm.hooks.flush_output)(vm);
    loop {
        // SAFETY: `waitpid` only writes the integer that it is given.
        match vm.blocking(|| checked(unsafe { libc::waitpid(child, &raw mut bits, flags) }))? {
            Ok(0) => return Ok(NIL),
            Ok(child) => return Ok(new_status(vm, NIL, child.into(), bits.into())),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(os_error(vm, &error, "")),
        }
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
fn set_last_status(vm: &Vm, _: Value, status: Value) -> Value {
    vm.force_field(thread::current(vm).into(), sym!("@__last_status"), status);
    status
}
