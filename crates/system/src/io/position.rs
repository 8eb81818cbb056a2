//! A stream's position in its file.

use super::{Io, with_file};
use crate::os::descriptor;
use boule_core::protocol::arguments::to_int;
use boule_vm::Builtin::IOError;
use boule_vm::{Result, Value, Vm, method};
use std::os::fd::AsRawFd;

pub(super) const WHENCES: [(&str, i32); 5] = [
    ("SET", libc::SEEK_SET),
    ("CUR", libc::SEEK_CUR),
    ("END", libc::SEEK_END),
    ("DATA", libc::SEEK_DATA),
    ("HOLE", libc::SEEK_HOLE),
];

fn lseek(vm: &mut Vm, io: Io, function: &str, offset: i64, whence: i32) -> Result<i64> {
    with_file(vm, io, function, |file| descriptor::seek(file.as_raw_fd(), offset, whence))
}

fn move_to(vm: &mut Vm, io: Io, offset: i64, whence: Option<Value>) -> Result<i64> {
    let named = whence.and_then(Value::as_symbol).and_then(|name| WHENCES.iter().find(|known| known.0 == name.text()));
    let whence = match (whence, named) {
        (None, _) => libc::SEEK_SET,
        (_, Some(&(_, whence))) => whence,
        (Some(whence), None) => to_int(vm, whence)?,
    };
    let ahead = if whence == libc::SEEK_CUR { io.view(vm).input.len() as i64 } else { 0 };
    lseek(vm, io, "rb_io_seek", offset.saturating_sub(ahead), whence).inspect(|_| io.edit(vm).discard_input())
}

#[method(IO, "pos", "tell")]
fn position(vm: &mut Vm, io: Io) -> Result<i64> {
    Ok(lseek(vm, io, "rb_io_tell", 0, libc::SEEK_CUR)? - io.view(vm).input.len() as i64)
}

#[method(IO, "sysseek")]
fn sysseek(vm: &mut Vm, io: Io, offset: i64, whence: Option<Value>) -> Result<i64> {
    if io.view(vm).has_input() {
        return Err(vm.error(IOError, "sysseek for buffered IO"));
    }
    if !io.view(vm).output.is_empty() {
        vm.warn("sysseek for buffered IO")?;
    }
    move_to(vm, io, offset, whence)
}

#[method(IO, "seek")]
pub(super) fn seek(vm: &mut Vm, io: Io, offset: i64, whence: Option<Value>) -> Result<i32> {
    move_to(vm, io, offset, whence).map(|_| 0)
}

#[method(IO, "pos=")]
fn set_position(vm: &mut Vm, io: Io, offset: i64) -> Result<i64> {
    move_to(vm, io, offset, None)
}

#[method(IO, "rewind")]
fn rewind(vm: &mut Vm, io: Io) -> Result<i32> {
    seek(vm, io, 0, None).inspect(|_| io.edit(vm).lineno = 0)
}
