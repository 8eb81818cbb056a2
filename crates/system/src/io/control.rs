//! Direct requests to the system about a descriptor.

use super::transfer::blocking_call;
use super::{Io, with_file_unlocked};
use crate::errno::or_raise;
use crate::os::descriptor;
use crate::os::request::{self, Argument};
use boule_core::protocol::arguments::Int;
use boule_vm::Builtin::NotImplementedError;
use boule_vm::{FALSE, NIL, Nilable, Rest, Result, TRUE, Value, Vm, method};
use nix::errno::Errno;
use nix::fcntl::{PosixFadviseAdvice as Advice, posix_fadvise};
use std::os::fd::{AsRawFd, RawFd};

/// Room for any structure of a request that does not give its size.
const USUAL_ROOM: usize = 256;

/// Makes a request whose argument is a number, or a String that the system may read and write.
fn request(
    vm: &mut Vm,
    io: Io,
    function: &str,
    argument: Option<Value>,
    room: usize,
    call: impl Fn(RawFd, &mut Argument) -> std::io::Result<i32>,
) -> Result<i32> {
    let (number, string) = match argument.unwrap_or(NIL) {
        NIL | FALSE => (0, None),
        TRUE => (1, None),
        other if let Some(string) = vm.try_to_string(other)? => {
            vm.check_frozen(string.into()).map(|()| (0, Some(string)))?
        }
        other => (vm.convert::<i64>(other)? as usize, None),
    };
    let len = string.map_or(0, |string| string.len()).max(room);
    let mut argument = string.map_or(Argument::Number(number), |string| {
        // A copy, which other threads cannot move, with room to spare for a request that writes more than it declares.
        let mut bytes = string.bytes(vm).to_vec();
        bytes.resize(len + 4096, 0);
        Argument::Bytes(bytes)
    });
    let result = blocking_call(vm, io, |file| call(file.as_raw_fd(), &mut argument))?;
    let result = result.map_err(|error| io.view(vm).failure(vm, &error, function))?;
    if let (Some(string), Argument::Bytes(bytes)) = (string, argument) {
        string.splice(vm, 0..string.len(), &bytes[..len])?;
    }
    Ok(result)
}

#[method(IO, "fcntl")]
fn fcntl(vm: &mut Vm, io: Io, Int(command): Int, argument: Option<Value>) -> Result<i32> {
    // As every descriptor that Ruby makes, the copy is not inherited.
    let command = if command == libc::F_DUPFD { libc::F_DUPFD_CLOEXEC } else { command };
    request(vm, io, "rb_fcntl", argument, size_of::<libc::flock>(), |fd, argument| {
        request::fcntl(fd, command, argument)
    })
}

#[method(IO, "ioctl")]
fn ioctl(vm: &mut Vm, io: Io, command: i64, argument: Option<Value>) -> Result<i32> {
    let room = USUAL_ROOM.max((command as usize >> 16) & 0x3fff);
    request(vm, io, "rb_ioctl", argument, room, |fd, argument| request::ioctl(fd, command, argument))
}

#[method(IO, "close_on_exec?")]
fn is_close_on_exec(vm: &mut Vm, io: Io) -> Result<bool> {
    Ok(fcntl(vm, io, Int(libc::F_GETFD), None)? & libc::FD_CLOEXEC != 0)
}

#[method(IO, "close_on_exec=")]
fn set_close_on_exec(vm: &mut Vm, io: Io, closes: bool) -> Result<()> {
    let flags = closes.then_some(libc::FD_CLOEXEC.into());
    [Some(io), io.view(vm).writer]
        .into_iter()
        .flatten()
        .try_for_each(|io| fcntl(vm, io, Int(libc::F_SETFD), flags).map(drop))
}

#[method(IO, "fsync")]
fn fsync(vm: &mut Vm, io: Io) -> Result<i32> {
    with_file_unlocked(vm, io.view(vm).writer.unwrap_or(io), "rb_io_fsync", |file| {
        descriptor::sync_all(file.as_raw_fd())
    })
}

#[method(IO, "fdatasync")]
fn fdatasync(vm: &mut Vm, io: Io) -> Result<i32> {
    with_file_unlocked(vm, io.view(vm).writer.unwrap_or(io), "rb_io_fsync", |file| {
        descriptor::sync_data(file.as_raw_fd())
    })
}

#[method(IO, "advise")]
fn advise(vm: &mut Vm, io: Io, advice: Value, offset: Option<Nilable<i64>>, len: Option<Nilable<i64>>) -> Result<()> {
    let name = advice.as_symbol().ok_or_else(|| vm.wrong_type(advice, "Symbol"))?;
    let advice = match name.bytes() {
        b"normal" => Advice::POSIX_FADV_NORMAL,
        b"sequential" => Advice::POSIX_FADV_SEQUENTIAL,
        b"random" => Advice::POSIX_FADV_RANDOM,
        b"willneed" => Advice::POSIX_FADV_WILLNEED,
        b"dontneed" => Advice::POSIX_FADV_DONTNEED,
        b"noreuse" => Advice::POSIX_FADV_NOREUSE,
        _ => return Err(vm.error(NotImplementedError, format!("Unsupported advice: :{name}"))),
    };
    let [offset, len] = [offset, len].map(|number| number.and_then(|number| number.0).unwrap_or(0));
    match posix_fadvise(io.view(vm).open_file(vm)?, offset, len, advice) {
        Err(Errno::ENOSYS) => Ok(()),
        result => or_raise(vm, result, ""),
    }
}

#[method(Kernel, "syscall", module_function)]
fn syscall(vm: &mut Vm, _: Value, number: i64, arguments: Rest<'_>) -> Result<i64> {
    vm.check_arity(1 + arguments.len(), 1, 7)?;
    let copy = |&argument: &Value| match argument.as_string() {
        Some(string) => Ok(Argument::Bytes([string.bytes(vm), &[0]].concat())),
        None => vm.convert::<i64>(argument).map(|number| Argument::Number(number as usize)),
    };
    let mut copies = arguments.iter().map(copy).collect::<Result<Vec<_>>>()?;
    let result = or_raise(vm, request::syscall(number, &mut copies), "syscall")?;
    for (argument, copy) in arguments.iter().zip(copies).filter(|(argument, _)| !argument.is_frozen()) {
        if let (Some(string), Argument::Bytes(bytes)) = (argument.as_string(), copy) {
            string.splice(vm, 0..string.len(), &bytes[..bytes.len() - 1])?;
        }
    }
    Ok(result)
}
