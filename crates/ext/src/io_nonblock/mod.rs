//! Asking and setting whether a stream's descriptor blocks.

use boule_system::errno::os_error;
use boule_system::io::Io;
use boule_system::os::descriptor;
use boule_vm::{Block, Builtin, Result, Value, Vm, method};

library!("io/nonblock.so");

#[method(IO, "nonblock?")]
fn is_nonblocking(vm: &Vm, stream: Io) -> Result<bool> {
    descriptor::is_nonblocking(stream.view(vm).descriptor(vm)?).map_err(|error| os_error(vm, &error, ""))
}

#[method(IO, "nonblock=")]
fn set_nonblocking(vm: &Vm, stream: Io, is_on: bool) -> Result<Io> {
    descriptor::set_nonblocking(stream.view(vm).descriptor(vm)?, is_on)
        .map(|()| stream)
        .map_err(|error| os_error(vm, &error, ""))
}

#[method(IO, "nonblock")]
fn while_nonblocking(vm: &mut Vm, stream: Io, is_on: Option<bool>, block: Block) -> Result<Value> {
    if !block.is_given() {
        return Err(vm.error(Builtin::ArgumentError, "called without block"));
    }
    let was_on = is_nonblocking(vm, stream)?;
    set_nonblocking(vm, stream, is_on.unwrap_or(true))?;
    vm.ensure(|vm| vm.call_block(block, &[stream.into()]), |vm| set_nonblocking(vm, stream, was_on).map(drop))
}
