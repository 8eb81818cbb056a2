//! Closing streams, and halves of them.

use super::output::flush;
use super::transfer::evict;
use super::{Io, Kind};
use crate::errno::or_raise;
use crate::os::descriptor;
use crate::{child, fiber, thread};
use boule_core::protocol::arguments::Int;
use boule_vm::Builtin::IOError;
use boule_vm::{NIL, Nilable, Result, Value, Vm, known_class, method, sym};

fn release(vm: &mut Vm, io: Io) -> Result<()> {
    let fd = io.edit(vm).detach();
    let close_descriptor = |vm: &mut Vm| {
        // Only output that the system has yet to store or send can make it slow.
        let can_block = io.view(vm).writable && io.view(vm).kind != Kind::Other;
        let by_hook = fd.map_or(Ok(None), |fd| fiber::scheduler::try_hook(vm, sym!("io_close"), &[fd.into()]))?;
        if by_hook.is_some_and(Value::is_truthy) {
            return Ok(());
        }
        let close = || fd.map_or(Ok(0), descriptor::close);
        let closed = if can_block { thread::unlocked(vm, close) } else { close() };
        closed.map(drop).map_err(|error| io.view(vm).failure(vm, &error, "fptr_finalize_flush"))
    };
    vm.ensure(|vm| evict(vm, io), close_descriptor)?;
    let Some(child) = io.edit(vm).child.take() else { return Ok(()) };
    let status = child::wait(vm, NIL, Int(child), Nilable(None)).or_else(|unwind| {
        // The program may have waited for the child itself.
        vm.rescue(vm.class(known_class!(Errno::ECHILD))).map(|_| NIL).ok_or(unwind)
    })?;
    child::set_last_status(vm, NIL, status);
    Ok(())
}

/// Those who are in the middle of a write are told that it has failed. What was accepted before is written.
fn finish_output(vm: &mut Vm, io: Io) -> Result<()> {
    if io.view(vm).file.is_none() || !io.view(vm).has_output() {
        return Ok(());
    }
    io.edit(vm).closer = Some(fiber::current(vm));
    evict(vm, io)?;
    // A file takes its output soon, so a timeout or a kill need not cost it that.
    if io.view(vm).kind == Kind::Regular { thread::uninterrupted(vm, |vm| flush(vm, io)) } else { flush(vm, io) }
}

fn close_own(vm: &mut Vm, io: Io) -> Result<()> {
    let finish = |vm: &mut Vm| vm.ensure(|vm| super::text::end_text(vm, io), |vm| finish_output(vm, io));
    vm.ensure(finish, |vm| release(vm, io))
}

#[method(IO, "close")]
pub fn close(vm: &mut Vm, io: Io) -> Result<()> {
    io.view(vm).check_initialized(vm)?;
    match io.edit(vm).writer.take() {
        Some(writer) => vm.ensure(|vm| close_own(vm, writer), |vm| close_own(vm, io)),
        None => close_own(vm, io),
    }
}

fn close_half(vm: &mut Vm, io: Io, is_reading: bool) -> Result<()> {
    io.view(vm).check_initialized(vm)?;
    let other_is_open = if is_reading { io.view(vm).writable } else { io.view(vm).readable };
    if io.view(vm).file.is_some() && io.view(vm).kind == Kind::Socket {
        flush(vm, io)?;
        let how = if is_reading { libc::SHUT_RD } else { libc::SHUT_WR };
        match descriptor::shut_down(io.view(vm).descriptor(vm)?, how) {
            Err(error) if error.kind() == std::io::ErrorKind::NotConnected => {}
            result => _ = or_raise(vm, result, "")?,
        }
        if other_is_open {
            (io.edit(vm).readable, io.edit(vm).writable) = (!is_reading, is_reading);
            return Ok(());
        }
    } else if other_is_open && io.view(vm).file.is_some() {
        if io.view(vm).child.is_some() {
            return Ok(());
        }
        let half = if is_reading { "reading" } else { "writing" };
        return Err(vm.error(IOError, format!("closing non-duplex IO for {half}")));
    }
    close(vm, io)
}

#[method(IO, "close_read")]
fn close_read(vm: &mut Vm, io: Io) -> Result<()> {
    let Some(writer) = io.edit(vm).writer.take() else { return close_half(vm, io, true) };
    flush(vm, writer)?;
    // The stream goes on as its writing half.
    std::mem::swap(&mut io.edit(vm).file, &mut writer.edit(vm).file);
    std::mem::swap(&mut io.edit(vm).encoder, &mut writer.edit(vm).encoder);
    let stream = io.edit(vm);
    (stream.readable, stream.writable, stream.sync) = (false, true, writer.view(vm).sync);
    stream.discard_input();
    close_own(vm, writer)
}

#[method(IO, "close_write")]
fn close_write(vm: &mut Vm, io: Io) -> Result<()> {
    match io.edit(vm).writer.take() {
        Some(writer) => close_own(vm, writer),
        None => close_half(vm, io, false),
    }
}

#[method(IO, "closed?")]
fn is_closed(vm: &Vm, io: Io) -> Result<bool> {
    io.view(vm).check_initialized(vm).map(|()| io.view(vm).file.is_none())
}
