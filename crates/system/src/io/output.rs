//! A stream's output, from `write` to the descriptor.
//!
//! The buffer holds only bytes that a finished `write` accepted. They leave it by being written, and by nothing else
//! until the stream is closed. A write that does not fit goes out behind them in one system call, straight from its
//! String, in the writer's turn: if that fails or is interrupted, the writer is told, and its rest is never written.

use super::Io;
use super::scheduled::transfer_by_hook;
use super::stream::{BUFFER_SIZE, Kind, Stream};
use super::transfer::{Moved, Private, attempt, write_parts};
use super::wait::{in_turn, wait};
use crate::fiber::scheduler;
use crate::os::descriptor::{is_nonblocking, is_ready};
use crate::thread;
use boule_core::strings::string;
use boule_vm::Builtin::IOError;
use boule_vm::{Builtin, Cause, Encoding, Result, Rooted, Str, Unwind, Value, Vm, sym};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;

/// How long a process that is ending waits for room in a stream that does not block. Its reader may be waiting for
/// that end.
const LAST_WAIT_MILLISECONDS: i32 = 500;

/// A broken pipe on standard output or error carries its signal: unrescued, it ends the program as that would have.
pub(super) fn write_failure(vm: &Vm, io: Io, error: &io::Error) -> Unwind {
    let unwind = io.view(vm).failure(vm, error, "io_writev");
    if let (Cause::Exception(exception), ErrorKind::BrokenPipe, true) =
        (vm.cause(), error.kind(), io.view(vm).is_standard())
    {
        vm.force_field(exception, sym!("@__signo"), libc::SIGPIPE.into());
    }
    unwind
}

pub fn is_broken_standard_pipe(vm: &Vm, exception: Value) -> bool {
    vm.is_a(exception, vm.class(Builtin::SystemCallError)) && !vm.field(exception, sym!("@__signo")).is_nil()
}

/// The stream that writes for this one, which is open for that.
#[inline]
pub fn writer_of(vm: &Vm, io: Io) -> Result<Io> {
    let io = io.view(vm).writer.unwrap_or(io);
    io.view(vm).open_file(vm)?;
    if io.view(vm).writable { Ok(io) } else { Err(vm.error(IOError, "not opened for writing")) }
}

/// Writes the text and its ending, as one, to what [`writer_of`] gave.
#[inline]
pub(super) fn put(vm: &mut Vm, io: Io, text: Str, ending: &'static [u8]) -> Result<()> {
    let stream = io.edit(vm);
    stream.rewind_input();
    let is_full = stream.output.len() + text.len() + ending.len() >= BUFFER_SIZE;
    // An interrupt that waits for a blocking call gets through at any write.
    if stream.sync || stream.kind == Kind::Terminal || is_full || thread::has_pending_interrupts(vm) {
        return put_now(vm, io, text, ending);
    }
    let buffer = stream.output.back();
    buffer.extend_from_slice(text.bytes(vm));
    buffer.extend_from_slice(ending);
    Ok(())
}

/// As [`put`], but nothing stays in the buffer.
#[inline(never)]
pub(super) fn put_now(vm: &mut Vm, io: Io, text: Str, ending: &'static [u8]) -> Result<()> {
    let text = Private::copy_of(vm, text);
    // An interrupt that waits for a blocking call reaches a flush only if that has to wait.
    if text.bytes(vm).is_empty() { vm.poll() } else { thread::serve_interrupts(vm) }?;
    let Some(scheduler) = scheduler::with_hook(vm, sym!("io_write"))? else {
        let parts = [text.bytes(vm), ending];
        return send(vm, io, parts[0].len() + ending.len(), |vm, buffered, sent| {
            let (kind, rest) = (io.view(vm).kind, parts[0].get(sent..).unwrap_or_default());
            let ending = &ending[sent.saturating_sub(parts[0].len())..];
            attempt(vm, io, libc::POLLOUT, |fd| write_parts(kind, fd, [buffered, rest, ending]))
        });
    };
    let text = text.into_string();
    text.append(vm, ending)?;
    send(vm, io, text.len(), |vm, buffered, sent| {
        let (bytes, start) =
            if buffered.is_empty() { (text, sent) } else { (Str::from_bytes(vm, buffered, Encoding::BINARY), 0) };
        transfer_by_hook(vm, io, (scheduler, sym!("io_write")), string::frozen(bytes), start)
    })
}

/// Writes the buffer, and then `len` bytes more. `write_once` is given what goes before those, and how many have gone.
fn send(
    vm: &mut Vm,
    io: Io,
    len: usize,
    mut write_once: impl FnMut(&mut Vm, &[u8], usize) -> Result<Moved>,
) -> Result<()> {
    let send_in_turn = |vm: &mut Vm| {
        let mut sent = 0;
        loop {
            // What others buffer meanwhile must not come in the middle, nor overtake what a hook's caller is writing.
            let takes_buffer = sent == 0 && !io.view(vm).is_flushing && !io.view(vm).output.is_empty();
            if !takes_buffer && sent == len {
                return Ok(());
            }
            let mut buffered = Default::default();
            if takes_buffer {
                (buffered, io.edit(vm).is_flushing) = (std::mem::take(&mut io.edit(vm).output), true);
            }
            let result = write_once(vm, buffered.bytes(), sent);
            let count = if let Ok(Ok(Some(count))) = result { count } else { 0 };
            sent += count.saturating_sub(buffered.len());
            if takes_buffer {
                let stream = io.edit(vm);
                buffered.consume(count);
                buffered.back().extend_from_slice(stream.output.bytes());
                (stream.output, stream.is_flushing) = (buffered, false);
            }
            result?.map_err(|error| write_failure(vm, io, &error))?;
            if count == 0 {
                wait(vm, io, libc::POLLOUT)?;
            } else if sent < len {
                thread::serve_interrupts(vm)?;
            }
        }
    };
    in_turn(vm, io, |stream| &mut stream.writing, send_in_turn)
}

/// Returns once all that `write` has accepted is written. It does not wait for a write that is under way.
#[inline]
pub fn flush(vm: &mut Vm, io: Io) -> Result<()> {
    if io.view(vm).has_output() { put_now(vm, io, Str::from_bytes(vm, b"", Encoding::BINARY), b"") } else { Ok(()) }
}

/// Before another process starts, so that what it prints comes later.
pub fn flush_standard_output(vm: &mut Vm) -> Result<()> {
    for name in [sym!("$stdout"), sym!("$stderr")] {
        let target = vm.global(name)?;
        match target.as_record::<Stream>() {
            Some(io) => flush(vm, io.view(vm).writer.unwrap_or(io))?,
            None => _ = vm.try_send(target, sym!("flush"), &[])?,
        }
    }
    Ok(())
}

impl Stream {
    /// Writes the buffer with the lock held, waiting so long each time for room. What fails stays there.
    pub(super) fn write_buffer(&mut self, milliseconds: i32) {
        let Some(fd) = self.file.as_ref().map(AsRawFd::as_raw_fd).filter(|_| !self.is_flushing) else { return };
        while !self.output.is_empty() && is_ready(fd, libc::POLLOUT, milliseconds) {
            // A pipe that is ready takes at least this much.
            let most = if matches!(self.kind, Kind::Regular | Kind::Socket) { usize::MAX } else { libc::PIPE_BUF };
            let Ok(count @ 1..) = write_parts(self.kind, fd, [&self.output.bytes()[..most.min(self.output.len())]])
            else {
                return;
            };
            self.output.consume(count);
        }
    }

    fn blocks(&self) -> bool {
        self.file.as_ref().is_some_and(|file| is_nonblocking(file.as_raw_fd()).is_ok_and(|is_on| !is_on))
    }

    /// For a stream that is never closed, so that there is nobody to tell of a failure.
    pub(super) fn write_last_output(&mut self) {
        self.end_conversion();
        if !self.output.is_empty() {
            self.write_buffer(if self.blocks() { -1 } else { LAST_WAIT_MILLISECONDS });
        }
    }
}

/// Writes as much of each stream's buffer as needs no waiting. A failure is left for the stream's next flush to report.
/// It writes nothing while other Ractors may be using theirs.
pub fn write_what_fits(vm: &Vm) {
    let streams = vm.owning_records::<Stream>().into_iter().filter(|_| !vm.has_company() || vm.is_world_stopped());
    streams
        .filter(|io| !io.view(vm).output.is_empty() && io.view(vm).writing.is_free(vm))
        .for_each(|io| io.edit(vm).write_buffer(0));
}

/// In a forked child.
pub fn leave_output_to_parent(vm: &Vm) {
    for io in vm.owning_records::<Stream>().into_iter().filter(|io| io.view(vm).has_output()) {
        let stream = io.edit(vm);
        (stream.output, stream.is_flushing) = Default::default();
    }
}

/// Fails only if something interrupts it: there is nobody left to tell of a stream's own failure.
pub fn flush_at_exit(vm: &mut Vm) -> Result<()> {
    vm.stop_world();
    let streams = vm.owning_records::<Stream>();
    streams.iter().filter(|io| io.view(vm).encoder.is_some()).for_each(|io| io.edit(vm).end_conversion());
    write_what_fits(vm);
    let unfinished = Rooted::new(vm, streams.into_iter().filter(|io| !io.view(vm).output.is_empty()));
    for io in unfinished.iter() {
        if !io.view(vm).is_standard() && !io.view(vm).blocks() {
            io.edit(vm).write_last_output();
        } else if let Err(unwind) = flush(vm, io) {
            let is_own = |class| vm.rescue(vm.class(class)).is_some();
            [Builtin::SystemCallError, IOError].into_iter().any(is_own).then_some(()).ok_or(unwind)?;
        }
    }
    Ok(())
}
