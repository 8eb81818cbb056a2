//! Moving bytes between a stream's buffers and its descriptor.

use super::stream::{BUFFER_SIZE, Kind, Stream};
use super::wait::wait;
use super::{Io, buffer};
use crate::fiber::scheduler;
use crate::system::descriptor::{is_nonblocking, is_ready, receive_now, send_now};
use crate::thread;
use boule_vm::Builtin::{IOError, NoMemoryError};
use boule_vm::{Builtin, Cause, Encoding, Result, Str, Unwind, Value, Vm, record, sym};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsRawFd;

/// Files that are written and never closed must not be kept open without end.
const MOST_UNFLUSHED: usize = 32;

/// Keeps alive each stream that may have output in its buffer.
#[derive(Default)]
struct Unflushed(Vec<Io>);
record!(Unflushed as "unflushed streams": 0);

/// `None` for a transfer that should be tried again.
fn unless_transient(result: io::Result<usize>) -> io::Result<Option<usize>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::WouldBlock) => Ok(None),
        other => other.map(Some),
    }
}

impl Stream {
    /// One read that does not block. `None` if it would have.
    pub fn try_read(&self, space: &mut [u8]) -> io::Result<Option<usize>> {
        let Some(mut file) = self.file.as_ref() else { return Ok(Some(0)) };
        let fd = file.as_raw_fd();
        unless_transient(match self.kind {
            Kind::Socket => receive_now(fd, space),
            Kind::Terminal | Kind::Other if !is_ready(fd, libc::POLLIN, 0) => return Ok(None),
            _ => file.read(space),
        })
    }

    /// One write that does not block. `None` if it would have.
    pub fn try_write(&self, bytes: &[u8]) -> io::Result<Option<usize>> {
        let mut file = self.file.as_ref().ok_or_else(|| io::Error::from_raw_os_error(libc::EBADF))?;
        let fd = file.as_raw_fd();
        unless_transient(match self.kind {
            Kind::Socket => send_now(fd, bytes),
            Kind::Regular => file.write(bytes),
            _ if is_nonblocking(fd)? => file.write(bytes),
            // A pipe that is ready takes at least this much.
            _ if is_ready(fd, libc::POLLOUT, 0) => file.write(&bytes[..bytes.len().min(libc::PIPE_BUF)]),
            _ => return Ok(None),
        })
    }

    fn write_some(&mut self) -> io::Result<bool> {
        let written = self.try_write(self.output.bytes())?;
        self.output.consume(written.unwrap_or(0));
        Ok(written.is_some())
    }
}

/// Writes out every buffer that no thread is busy with. There is nobody left to tell of a failure.
pub fn flush_all(vm: &Vm) {
    vm.state::<Unflushed>().edit(vm).0.retain(|io| {
        let stream = io.edit(vm);
        while !stream.output.is_empty() && stream.waiters.is_empty() {
            match (stream.write_some(), &stream.file) {
                (Ok(true), _) => {}
                (Ok(false), Some(file)) => _ = is_ready(file.as_raw_fd(), libc::POLLOUT, -1),
                _ => stream.output.clear(),
            }
        }
        stream.is_listed = !stream.output.is_empty();
        stream.is_listed
    });
}

/// A broken pipe on standard output or error carries its signal: unrescued, it ends the program as that would have.
pub(super) fn write_failure(vm: &Vm, io: Io, error: &io::Error) -> Unwind {
    let unwind = io.failure(vm, error, "io_writev");
    let is_standard = io.file.as_ref().is_some_and(|file| matches!(file.as_raw_fd(), 1 | 2));
    if let (Cause::Exception(exception), ErrorKind::BrokenPipe, true) = (vm.cause(), error.kind(), is_standard) {
        vm.force_field(exception, sym!("@__signo"), libc::SIGPIPE.into());
    }
    unwind
}

pub fn is_broken_standard_pipe(vm: &Vm, exception: Value) -> bool {
    vm.is_a(exception, vm.class(Builtin::SystemCallError)) && !vm.field(exception, sym!("@__signo")).is_nil()
}

/// What a scheduler's `io_read` or `io_write` makes of these bytes: a count, or minus an error number.
fn scheduled(
    vm: &mut Vm,
    scheduler: Value,
    hook: boule_vm::Symbol,
    io: Io,
    bytes: Str,
) -> Result<io::Result<Option<usize>>> {
    let count =
        buffer::lend(vm, bytes, |vm, buffer| vm.send(scheduler, hook, &[io.into(), buffer, 0.into(), 0.into()]))?;
    let count: i64 = vm.convert(count)?;
    let failure = |_| io::Error::from_raw_os_error(count.saturating_neg() as i32);
    Ok(unless_transient(usize::try_from(count).map(|count| count.min(bytes.len())).map_err(failure)))
}

fn flush_some(vm: &mut Vm, io: Io) -> Result<()> {
    let progress = match scheduler::with_hook(vm, sym!("io_write"))? {
        Some(scheduler) => {
            // Other fibers may write meanwhile, so these bytes leave the buffer first.
            let bytes = Str::from_bytes(vm, io.output.bytes(), Encoding::BINARY);
            io.edit(vm).output.clear();
            scheduled(vm, scheduler, sym!("io_write"), io, bytes)?.map(|written| {
                io.edit(vm).output.unread(bytes.bytes(vm).get(written.unwrap_or(0)..).unwrap_or_default());
                written.is_some_and(|count| count > 0)
            })
        }
        // Asking first would take three calls for each 4 KB of a program's piped output.
        None if io.timeout.is_nil() && scheduler::current(vm).is_none() && thread::is_alone(vm) => {
            vm.poll()?;
            let written = unless_transient(io.open_file(vm)?.write(io.output.bytes()));
            written.map(|count| count.inspect(|&count| io.edit(vm).output.consume(count)).is_some())
        }
        None => io.edit(vm).write_some(),
    };
    if progress.map_err(|error| write_failure(vm, io, &error))? { Ok(()) } else { wait(vm, io, libc::POLLOUT) }
}

#[inline]
pub fn flush(vm: &mut Vm, io: Io) -> Result<()> {
    while !io.output.is_empty() {
        flush_some(vm, io).inspect_err(|_| {
            // The rest of an interrupted write is given up, or closing would block on it in turn.
            if (io.sync || io.output.len() >= BUFFER_SIZE) && io.waiters.is_empty() {
                io.edit(vm).output.clear();
            }
        })?;
    }
    Ok(())
}

/// The stream that writes for this one, which is open for that.
#[inline]
pub fn writer_of(vm: &Vm, io: Io) -> Result<Io> {
    let io = io.writer.unwrap_or(io);
    io.open_file(vm)?;
    if io.writable { Ok(io) } else { Err(vm.error(IOError, "not opened for writing")) }
}

/// Adds to the output of what [`writer_of`] gave. [`finish_writing`] must follow.
#[inline]
pub(super) fn add_output(vm: &Vm, io: Io, mut bytes: &[u8]) -> Result<()> {
    let stream = io.edit(vm);
    stream.rewind_input();
    if bytes.len() >= BUFFER_SIZE && stream.output.is_empty() && scheduler::current(vm).is_none() {
        bytes = &bytes[stream.try_write(bytes).map_err(|error| write_failure(vm, io, &error))?.unwrap_or(0)..];
    }
    let output = stream.output.back();
    output.try_reserve(bytes.len()).map_err(|_| vm.error(NoMemoryError, "failed to allocate memory"))?;
    output.extend_from_slice(bytes);
    Ok(())
}

#[inline]
pub(super) fn finish_writing(vm: &mut Vm, io: Io) -> Result<()> {
    if io.sync || io.kind == Kind::Terminal || io.output.len() >= BUFFER_SIZE {
        return flush(vm, io);
    }
    if !io.is_listed {
        let unflushed = vm.state::<Unflushed>();
        if unflushed.0.len() >= MOST_UNFLUSHED {
            flush_all(vm);
        }
        unflushed.edit(vm).0.push(io);
        io.edit(vm).is_listed = true;
    }
    Ok(())
}

pub(super) fn unlist(vm: &Vm, io: Io) {
    if std::mem::take(&mut io.edit(vm).is_listed) {
        vm.state::<Unflushed>().edit(vm).0.retain(|&other| other != io);
    }
}

/// Checks that characters can be read.
#[inline]
pub(super) fn prepare_reading(vm: &mut Vm, io: Io) -> Result<()> {
    io.open_file(vm)?;
    if !io.readable {
        return Err(vm.error(IOError, "not opened for reading"));
    }
    // A socket's two directions have nothing to do with each other.
    if io.kind == Kind::Socket && io.sync { Ok(()) } else { flush(vm, io) }
}

#[inline]
pub(super) fn prepare_reading_bytes(vm: &mut Vm, io: Io) -> Result<()> {
    prepare_reading(vm, io)?;
    if io.text.is_empty() { Ok(()) } else { Err(vm.error(IOError, "byte oriented read for character buffered IO")) }
}

/// Reads up to `most` more bytes ahead, if that would not block. Zero at the end of the file.
pub(super) fn try_fill(vm: &Vm, io: Io, most: usize) -> Result<Option<usize>> {
    let mut input = std::mem::take(&mut io.edit(vm).input);
    let (bytes, mut result) = (input.back(), Err(io::Error::from_raw_os_error(libc::ENOMEM)));
    let len = bytes.len();
    if bytes.try_reserve(most).is_ok() {
        bytes.resize(len + most, 0);
        result = io.try_read(&mut bytes[len..]);
        bytes.truncate(len + result.as_ref().map_or(0, |count| count.unwrap_or(0)));
    }
    io.edit(vm).input = input;
    result.map_err(|error| io.failure(vm, &error, "io_fread"))
}

/// Reads up to `most` more bytes ahead. False at the end of the file.
pub(super) fn fill(vm: &mut Vm, io: Io, most: usize) -> Result<bool> {
    loop {
        vm.poll()?;
        io.open_file(vm)?;
        let count = match scheduler::with_hook(vm, sym!("io_read"))? {
            Some(scheduler) => {
                let space = Str::from_bytes(vm, &vec![0; most], Encoding::BINARY);
                let count = scheduled(vm, scheduler, sym!("io_read"), io, space)?;
                let count = count.map_err(|error| io.failure(vm, &error, "io_fread"))?;
                io.edit(vm).input.back().extend(&space.bytes(vm)[..count.unwrap_or(0)]);
                count
            }
            None => try_fill(vm, io, most)?,
        };
        match count {
            Some(count) => return Ok(count > 0),
            None => wait(vm, io, libc::POLLIN)?,
        }
        // Another thread may have read ahead meanwhile.
        if !io.input.is_empty() && !is_ready(io.descriptor(vm)?, libc::POLLIN, 0) {
            return Ok(true);
        }
    }
}

/// Reads ahead until there are `count` bytes, or no more. Returns how many of them there are.
#[inline]
pub(super) fn fill_to(vm: &mut Vm, io: Io, count: usize) -> Result<usize> {
    while io.input.len() < count && fill(vm, io, io.input.len().clamp(BUFFER_SIZE, 1 << 20))? {}
    Ok(io.input.len().min(count))
}
