//! A stream's input, from the descriptor to its buffer.
//!
//! Readers take turns at the descriptor, so bytes reach the buffer in the order that they came. They stay there until
//! a method has all that it needs, so one that is interrupted loses none.

use super::Io;
use super::output::flush;
use super::scheduled::transfer_by_hook;
use super::stream::{BUFFER_SIZE, Kind};
use super::transfer::{Moved, Private, attempt, read_once, still_open};
use super::wait::{in_turn, wait};
use crate::fiber::scheduler;
use crate::os::descriptor;
use crate::thread;
use boule_vm::Builtin::{IOError, NoMemoryError};
use boule_vm::{Result, Str, Value, Vm, sym};
use std::io::{Read, Seek};

/// Checks that characters can be read.
#[inline]
pub(super) fn prepare_reading(vm: &mut Vm, io: Io) -> Result<()> {
    io.view(vm).open_file(vm)?;
    if !io.view(vm).readable {
        return Err(vm.error(IOError, "not opened for reading"));
    }
    let writer = io.view(vm).writer.unwrap_or(io);
    // A writer that is blocked sends the buffer itself, and may be waiting for this read.
    if writer.view(vm).has_output() && (writer.view(vm).kind == Kind::Regular || writer.view(vm).writing.is_free(vm)) {
        flush(vm, writer)?;
    }
    Ok(())
}

#[inline]
pub(super) fn prepare_reading_bytes(vm: &mut Vm, io: Io) -> Result<()> {
    prepare_reading(vm, io)?;
    if io.view(vm).text.is_empty() {
        Ok(())
    } else {
        Err(vm.error(IOError, "byte oriented read for character buffered IO"))
    }
}

fn count_of(vm: &Vm, io: Io, moved: Moved) -> Result<Option<usize>> {
    moved.map_err(|error| io.view(vm).failure(vm, &error, "io_fread"))
}

fn add_input(vm: &Vm, io: Io, bytes: Vec<u8>) -> Result<()> {
    io.edit(vm).input.append(bytes).map_err(|_| vm.error(NoMemoryError, "failed to allocate memory"))
}

fn read_ahead(vm: &mut Vm, io: Io, most: usize) -> Result<Option<usize>> {
    let mut bytes = io.edit(vm).input.spare_storage();
    let moved = read_once(vm, io, &mut bytes, most)?;
    add_input(vm, io, bytes)?;
    count_of(vm, io, moved)
}

fn read_ahead_by_hook(vm: &mut Vm, io: Io, scheduler: Value, most: usize) -> Result<Option<usize>> {
    let space = Private::zeroed(vm, most)?.into_string();
    let moved = transfer_by_hook(vm, io, (scheduler, sym!("io_read")), space, 0)?;
    let count = count_of(vm, io, moved)?;
    add_input(vm, io, space.bytes(vm)[..count.unwrap_or(0)].into()).map(|()| count)
}

/// Reads up to `most` more bytes ahead from a descriptor that does not block. Zero at the end of the file.
pub(super) fn try_fill(vm: &mut Vm, io: Io, most: usize) -> Result<Option<usize>> {
    if io.view(vm).kind != Kind::Regular {
        return read_ahead(vm, io, most);
    }
    in_turn(vm, io, |stream| &mut stream.reading, |vm| read_ahead(vm, io, most))
}

/// Reads up to `most` more bytes ahead, unless another reader changes the buffer first. False at the end of the file.
pub(super) fn fill(vm: &mut Vm, io: Io, most: usize) -> Result<bool> {
    io.view(vm).open_file(vm)?;
    let state = |vm: &Vm| {
        let stream = io.view(vm);
        (stream.input.version(), stream.input.len(), stream.text.version())
    };
    let before = state(vm);
    loop {
        thread::serve_interrupts(vm)?;
        let count = match scheduler::with_hook(vm, sym!("io_read"))? {
            _ if state(vm) != before => return Ok(true),
            Some(scheduler) => read_ahead_by_hook(vm, io, scheduler, most)?,
            None => {
                let read = |vm: &mut Vm| if state(vm) == before { read_ahead(vm, io, most) } else { Ok(None) };
                in_turn(vm, io, |stream| &mut stream.reading, read)?
            }
        };
        if count.is_none() {
            still_open(vm, io)?;
        }
        match count {
            _ if state(vm) != before => return Ok(true),
            Some(count) => return Ok(count > 0),
            None => wait(vm, io, libc::POLLIN)?,
        }
    }
}

/// Reads more ahead for a caller that cannot say how much it needs: the more there is already, the more it asks for.
pub(super) fn fill_more(vm: &mut Vm, io: Io) -> Result<bool> {
    fill(vm, io, io.view(vm).input.len().clamp(BUFFER_SIZE, 1 << 20))
}

/// Reads ahead until there are `count` bytes, or no more. Returns how many of them there are.
#[inline]
pub(super) fn fill_to(vm: &mut Vm, io: Io, count: usize) -> Result<usize> {
    while io.view(vm).input.len() < count && fill_more(vm, io)? {}
    Ok(io.view(vm).input.len().min(count))
}

/// Takes up to `count` bytes of a regular file, reading straight into the String as far as its size says that it goes.
pub(super) fn read_stretch(vm: &mut Vm, io: Io, count: usize) -> Result<Str> {
    thread::serve_interrupts(vm)?;
    let read = |vm: &mut Vm| {
        let mut file = io.view(vm).open_file(vm)?;
        let left = file.metadata().and_then(|known| Ok(known.len().saturating_sub(file.stream_position()?)));
        let (left, mut filled) = (left.unwrap_or(0) as usize, io.view(vm).input.len().min(count));
        let mut string = Private::zeroed(vm, count.min(filled + left))?;
        let space = string.bytes_mut(vm)?;
        space[..filled].copy_from_slice(&io.view(vm).input.bytes()[..filled]);
        io.edit(vm).input.consume(filled);
        while filled < space.len() {
            let moved = attempt(vm, io, libc::POLLIN, |fd| descriptor::borrow(fd).read(&mut space[filled..]));
            // What follows finds the end, or meets the failure again and reports it.
            let Ok(Some(count @ 1..)) = moved? else { break };
            filled += count;
        }
        let string = string.into_string();
        string.truncate(filled);
        Ok(string)
    };
    in_turn(vm, io, |stream| &mut stream.reading, read)
}
