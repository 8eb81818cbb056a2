//! Direct requests to the system about a descriptor.

use super::Io;
use super::transfer::flush;
use crate::errno::{Int, checked, errno_error, os_error};
use crate::thread::blocking_call;
use boule_vm::Builtin::NotImplementedError;
use boule_vm::{FALSE, NIL, Nilable, Rest, Result, Str, TRUE, Value, Vm, method};
use std::os::fd::AsRawFd;

/// Room for any structure of a request that does not give its size.
const USUAL_ROOM: usize = 256;

/// Makes a request whose argument is a number, or a String that the system may read and write.
fn request(
    vm: &mut Vm,
    io: Io,
    function: &str,
    argument: Option<Value>,
    room: usize,
    call: impl Fn(i32, usize) -> i32,
) -> Result<i32> {
    let (number, string) = match argument.unwrap_or(NIL) {
        NIL | FALSE => (0, None),
        TRUE => (1, None),
        other if let Some(string) = vm.try_to_string(other)? => {
            vm.check_frozen(string.into()).map(|()| (0, Some(string)))?
        }
        other => (vm.convert::<i64>(other)? as usize, None),
    };
    flush(vm, io)?;
    // A copy, which other threads cannot move, with room to spare for a request that writes more than it declares.
    let mut bytes = string.map(|string| string.bytes(vm).to_vec()).unwrap_or_default();
    let (fd, len) = (io.descriptor(vm)?, bytes.len().max(room));
    bytes.resize(if string.is_some() { len + 4096 } else { 0 }, 0);
    let word = if string.is_some() { bytes.as_mut_ptr() as usize } else { number };
    let result = blocking_call(vm, || checked(call(fd, word)))?.map_err(|error| io.failure(vm, &error, function))?;
    string.map(|string| string.splice(vm, 0..string.len(), &bytes[..len])).transpose().map(|_| result)
}

#[method(IO, "fcntl")]
fn fcntl(vm: &mut Vm, io: Io, Int(command): Int, argument: Option<Value>) -> Result<i32> {
    // SAFETY: the argument is a number, or points to more room than any command uses.
    request(vm, io, "rb_fcntl", argument, size_of::<libc::flock>(), |fd, word| unsafe {
        libc::fcntl(fd, command, word)
    })
}

#[method(IO, "ioctl")]
fn ioctl(vm: &mut Vm, io: Io, command: i64, argument: Option<Value>) -> Result<i32> {
    let room = USUAL_ROOM.max((command as usize >> 16) & 0x3fff);
    // SAFETY: the argument is a number, or points to more room than the command declares.
    request(vm, io, "rb_ioctl", argument, room, |fd, word| unsafe { libc::ioctl(fd, command as _, word) })
}

#[method(IO, "close_on_exec?")]
fn is_close_on_exec(vm: &mut Vm, io: Io) -> Result<bool> {
    Ok(fcntl(vm, io, Int(libc::F_GETFD), None)? & libc::FD_CLOEXEC != 0)
}

#[method(IO, "close_on_exec=")]
fn set_close_on_exec(vm: &mut Vm, io: Io, closes: bool) -> Result<()> {
    let flags = closes.then_some(libc::FD_CLOEXEC.into());
    [Some(io), io.writer].into_iter().flatten().try_for_each(|io| fcntl(vm, io, Int(libc::F_SETFD), flags).map(drop))
}

#[method(IO, "fsync")]
fn fsync(vm: &mut Vm, io: Io) -> Result<i32> {
    // SAFETY: it touches no memory.
    request(vm, io.writer.unwrap_or(io), "rb_io_fsync", None, 0, |fd, _| unsafe { libc::fsync(fd) })
}

#[method(IO, "fdatasync")]
fn fdatasync(vm: &mut Vm, io: Io) -> Result<i32> {
    // SAFETY: it touches no memory.
    request(vm, io.writer.unwrap_or(io), "rb_io_fsync", None, 0, |fd, _| unsafe { libc::fdatasync(fd) })
}

#[method(IO, "advise")]
fn advise(vm: &mut Vm, io: Io, advice: Value, offset: Option<Nilable<i64>>, len: Option<Nilable<i64>>) -> Result<()> {
    let name = advice.as_symbol().ok_or_else(|| vm.wrong_type(advice, "Symbol"))?;
    let advice = match name.bytes() {
        b"normal" => libc::POSIX_FADV_NORMAL,
        b"sequential" => libc::POSIX_FADV_SEQUENTIAL,
        b"random" => libc::POSIX_FADV_RANDOM,
        b"willneed" => libc::POSIX_FADV_WILLNEED,
        b"dontneed" => libc::POSIX_FADV_DONTNEED,
        b"noreuse" => libc::POSIX_FADV_NOREUSE,
        _ => return Err(vm.error(NotImplementedError, format!("Unsupported advice: :{name}"))),
    };
    let [offset, len] = [offset, len].map(|number| number.and_then(|number| number.0).unwrap_or(0));
    // SAFETY: it touches no memory.
    match unsafe { libc::posix_fadvise(io.open_file(vm)?.as_raw_fd(), offset, len, advice) } {
        0 | libc::ENOSYS => Ok(()),
        error => Err(errno_error(vm, error, "")),
    }
}

#[method(Kernel, "syscall", module_function)]
fn syscall(vm: &mut Vm, _: Value, number: i64, arguments: Rest<'_>) -> Result<i64> {
    vm.check_arity(1 + arguments.len(), 1, 7)?;
    let mut words = [0_usize; 6];
    for (word, &argument) in
        words.iter_mut().zip(arguments.iter()).filter(|(_, argument)| argument.as_string().is_none())
    {
        *word = vm.convert::<i64>(argument)? as usize;
    }
    let strings = || arguments.iter().enumerate().filter_map(|(index, argument)| Some((index, argument.as_string()?)));
    let mut copies: Vec<(usize, Str, Vec<u8>)> =
        strings().map(|(index, string)| (index, string, [string.bytes(vm), &[0]].concat())).collect();
    copies.iter_mut().for_each(|(index, _, bytes)| words[*index] = bytes.as_mut_ptr() as usize);
    let [a, b, c, d, e, f] = words;
    // SAFETY: none can be had. The program asks for this call, and answers for what it does.
    let result = checked(unsafe { libc::syscall(number, a, b, c, d, e, f) })
        .map_err(|error| os_error(vm, &error, " - syscall"))?;
    for (_, string, bytes) in copies.iter().filter(|(_, string, _)| !string.value().is_frozen()) {
        string.splice(vm, 0..string.len(), &bytes[..bytes.len() - 1])?;
    }
    Ok(result)
}
