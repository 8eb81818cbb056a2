//! Moving a buffer's bytes to and from a stream. A call that can block gets a copy: the buffer may be freed meanwhile.

use super::access::{span, within};
use super::{Buffer, bytes_mut};
use crate::io::transfer::{
    Moved, Private, attempt, blocking_call, call_hook, read_once, unless_transient, write_parts,
};
use crate::io::{Io, Kind, to_io, wait};
use crate::os::descriptor::is_nonblocking;
use boule_vm::{Result, Value, Vm, method, sym};
use std::os::unix::fs::FileExt;

/// No message is longer. It bounds the copy, which is made again for each call.
const LARGEST_COPY: usize = 1 << 24;

fn read_part(vm: &mut Vm, buffer: Buffer, io: Io, start: usize, position: Option<u64>) -> Result<Moved> {
    bytes_mut(vm, buffer)?;
    let (most, mut bytes) = (within(vm, buffer, start, None)?.len().min(LARGEST_COPY), Vec::new());
    let moved = match position {
        Some(position) => {
            bytes.resize(most, 0);
            blocking_call(vm, io, |file| file.read_at(&mut bytes, position))?.map(Some)
        }
        None => read_once(vm, io, &mut bytes, most)?,
    };
    if let Ok(Some(count)) = moved {
        let place = within(vm, buffer, start, Some(count))?;
        bytes_mut(vm, buffer)?[place].copy_from_slice(&bytes[..count]);
    }
    Ok(moved)
}

fn write_part(vm: &mut Vm, buffer: Buffer, io: Io, start: usize, position: Option<u64>) -> Result<Moved> {
    let (kind, rest) = (io.view(vm).kind, &buffer.view(vm).bytes(vm)?[within(vm, buffer, start, None)?]);
    if position.is_none() && !can_block(vm, io)? {
        return Ok(unless_transient(write_parts(kind, io.view(vm).descriptor(vm)?, [rest])));
    }
    let copy = Private::from_bytes(vm, &rest[..rest.len().min(LARGEST_COPY)])?;
    let bytes = copy.bytes(vm);
    match position {
        Some(position) => Ok(blocking_call(vm, io, |file| file.write_at(bytes, position))?.map(Some)),
        None => attempt(vm, io, libc::POLLOUT, |fd| write_parts(kind, fd, [bytes])),
    }
}

fn can_block(vm: &Vm, io: Io) -> Result<bool> {
    Ok(io.view(vm).kind == Kind::Regular || is_nonblocking(io.view(vm).descriptor(vm)?).is_ok_and(|is_on| !is_on))
}

/// Transfers until at least `length` bytes have gone, at `position` in the file if that is given. Returns their count,
/// or minus an error number.
fn transfer(
    vm: &mut Vm,
    buffer: Buffer,
    io: Value,
    position: Option<i64>,
    extent: [Option<Value>; 2],
    is_reading: bool,
) -> Result<Value> {
    let io = to_io(vm, io)?;
    let io = io.view(vm).writer.filter(|_| !is_reading).unwrap_or(io);
    let least = span(vm, buffer, extent[1], extent[0])?;
    let hook = match (is_reading, position) {
        (true, None) => sym!("io_read"),
        (true, Some(_)) => sym!("io_pread"),
        (false, None) => sym!("io_write"),
        (false, Some(_)) => sym!("io_pwrite"),
    };
    if let Some(scheduler) = crate::fiber::scheduler::with_hook(vm, hook)? {
        let place = position.map(|position| vm.integer(position));
        let arguments =
            [&[io.into(), buffer.into()], place.as_slice(), &[least.len(), least.start].map(|count| vm.value(count))];
        return call_hook(vm, io, scheduler, hook, &arguments.concat());
    }
    let mut done = 0;
    loop {
        io.view(vm).open_file(vm)?;
        let position = position.map(|position| (position as u64).wrapping_add(done as u64));
        let move_part = if is_reading { read_part } else { write_part };
        match move_part(vm, buffer, io, least.start + done, position)? {
            Err(error) => return Ok((-error.raw_os_error().unwrap_or(libc::EIO)).into()),
            Ok(Some(count)) if count == 0 || done + count >= least.len() => return Ok(vm.value(done + count)),
            Ok(Some(count)) => done += count,
            Ok(None) if !can_block(vm, io)? => {
                return Ok((-libc::EAGAIN).into());
            }
            Ok(None) => wait(vm, io, if is_reading { libc::POLLIN } else { libc::POLLOUT })?,
        }
    }
}

#[method(IO::Buffer, "read")]
fn read(vm: &mut Vm, buffer: Buffer, io: Value, length: Option<Value>, offset: Option<Value>) -> Result<Value> {
    transfer(vm, buffer, io, None, [length, offset], true)
}

#[method(IO::Buffer, "write")]
fn write(vm: &mut Vm, buffer: Buffer, io: Value, length: Option<Value>, offset: Option<Value>) -> Result<Value> {
    transfer(vm, buffer, io, None, [length, offset], false)
}

#[method(IO::Buffer, "pread")]
fn pread(
    vm: &mut Vm,
    buffer: Buffer,
    io: Value,
    position: i64,
    length: Option<Value>,
    offset: Option<Value>,
) -> Result<Value> {
    transfer(vm, buffer, io, Some(position), [length, offset], true)
}

#[method(IO::Buffer, "pwrite")]
fn pwrite(
    vm: &mut Vm,
    buffer: Buffer,
    io: Value,
    position: i64,
    length: Option<Value>,
    offset: Option<Value>,
) -> Result<Value> {
    transfer(vm, buffer, io, Some(position), [length, offset], false)
}
