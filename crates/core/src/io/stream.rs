//! The state of an IO, and its buffers.
//!
//! A transfer first waits, without the VM's lock, until it cannot block, and then runs with the lock.
//! So the buffers are whole whenever another thread or an interrupt sees them, and no byte is lost.

use crate::errno::{checked, os_error};
use boule_vm::Builtin::IOError;
use boule_vm::{Encoding, Gc, Result, Str, Unwind, Vm, record};
use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Read, Seek, SeekFrom, Write};
use std::os::fd::{AsRawFd, IntoRawFd};

pub(super) const BUFFER_SIZE: usize = 8192;
/// How often a waiting thread looks for interrupts, and for the stream having been closed.
const WAKE_MILLISECONDS: i32 = 50;

#[derive(Default)]
pub(crate) struct Stream {
    /// Absent when closed.
    pub file: Option<File>,
    pub path: Option<Str>,
    pub readable: bool,
    pub writable: bool,
    pub sync: bool,
    pub binmode: bool,
    /// The descriptor outlives the IO.
    pub is_borrowed: bool,
    pub external: Option<Encoding>,
    pub internal: Option<Encoding>,
    pub lineno: i64,
    is_terminal: bool,
    never_blocks: bool,
    output: Vec<u8>,
    input: Vec<u8>,
    consumed: usize,
}
record!(Stream as "IO": path);

impl Drop for Stream {
    fn drop(&mut self) {
        if self.is_borrowed {
            self.file.take().map(File::into_raw_fd);
        }
    }
}

/// Keeps alive each stream that may have output in its buffer.
#[derive(Default)]
struct Unflushed(Vec<Gc<Stream>>);
record!(Unflushed as "unflushed streams": 0);

/// Writes out every buffer. There is nobody left to tell of a failure.
pub(super) fn flush_all(vm: &Vm) {
    for stream in std::mem::take(&mut vm.state::<Unflushed>().edit(vm).0) {
        let stream = stream.edit(vm);
        while !stream.output.is_empty() && stream.write_some().is_ok() {
            if let (Some(file), false) = (&stream.file, stream.output.is_empty()) {
                is_ready(file.as_raw_fd(), libc::POLLOUT, -1);
            }
        }
    }
}

pub(super) fn is_ready(fd: i32, events: i16, milliseconds: i32) -> bool {
    let mut entry = libc::pollfd { fd, events, revents: 0 };
    // SAFETY: the one entry outlives the call.
    unsafe { libc::poll(&raw mut entry, 1, milliseconds) > 0 }
}

/// Counts a transfer that should be tried again as one of no bytes.
fn unless_transient(result: io::Result<usize>) -> io::Result<Option<usize>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::WouldBlock) => Ok(None),
        other => other.map(Some),
    }
}

impl Stream {
    pub fn attach(&mut self, file: File) {
        self.is_terminal = file.is_terminal();
        self.never_blocks = file.metadata().is_ok_and(|metadata| metadata.is_file());
        self.file = Some(file);
    }

    pub fn open_file(&self, vm: &Vm) -> Result<&File> {
        self.file.as_ref().ok_or_else(|| vm.error(IOError, "closed stream"))
    }

    pub fn failure(&self, vm: &Vm, error: &io::Error, function: &str) -> Unwind {
        os_error(vm, error, &self.path.map(|path| format!(" @ {function} - {}", path.text(vm))).unwrap_or_default())
    }

    /// What has been read ahead.
    pub fn buffered(&self) -> &[u8] {
        &self.input[self.consumed..]
    }

    pub fn consume(&mut self, count: usize) {
        self.consumed = self.input.len().min(self.consumed + count);
    }

    pub fn unread(&mut self, bytes: &[u8]) {
        self.input.splice(..std::mem::take(&mut self.consumed), bytes.iter().copied());
    }

    /// Gives back to a file what was read ahead, so that its offset is the program's.
    pub fn rewind_input(&mut self) {
        let ahead = self.buffered().len();
        if ahead > 0 && self.file.as_ref().is_some_and(|mut file| file.seek(SeekFrom::Current(-(ahead as i64))).is_ok())
        {
            self.consume(ahead);
        }
    }

    fn write_some(&mut self) -> io::Result<()> {
        let len = if self.never_blocks { self.output.len() } else { self.output.len().min(libc::PIPE_BUF) };
        let mut file = self.file.as_ref().ok_or(ErrorKind::BrokenPipe)?;
        let written = unless_transient(file.write(&self.output[..len])).inspect_err(|_| self.output.clear())?;
        self.output.drain(..written.unwrap_or(0));
        Ok(())
    }

    /// Closes the descriptor, unless it is borrowed or one of the standard three, which the process goes on needing.
    pub fn release(&mut self) -> io::Result<()> {
        (self.output, self.input, self.consumed) = Default::default();
        match self.file.take().map(File::into_raw_fd) {
            // SAFETY: the descriptor was this stream's, and nothing refers to it now.
            Some(fd @ 3..) if !self.is_borrowed => checked(unsafe { libc::close(fd) }).map(drop),
            _ => Ok(()),
        }
    }
}

fn wait(vm: &mut Vm, stream: Gc<Stream>, events: i16) -> Result<()> {
    let fd = stream.open_file(vm)?.as_raw_fd();
    while !stream.never_blocks && !is_ready(fd, events, 0) {
        vm.blocking(|| is_ready(fd, events, WAKE_MILLISECONDS))?;
        vm.poll()?;
        if stream.edit(vm).file.is_none() {
            return Err(vm.error(IOError, "stream closed in another thread"));
        }
    }
    Ok(())
}

pub(super) fn flush(vm: &mut Vm, stream: Gc<Stream>) -> Result<()> {
    while !stream.edit(vm).output.is_empty() {
        wait(vm, stream, libc::POLLOUT)?;
        stream.edit(vm).write_some().map_err(|error| stream.failure(vm, &error, "io_writev"))?;
    }
    Ok(())
}

pub(super) fn check_writable(vm: &Vm, stream: Gc<Stream>) -> Result<()> {
    stream.open_file(vm)?;
    if stream.writable { Ok(()) } else { Err(vm.error(IOError, "not opened for writing")) }
}

/// Adds to the output. [`finish_writing`] must follow.
pub(super) fn buffer(vm: &mut Vm, stream: Gc<Stream>, string: Str) -> Result<()> {
    check_writable(vm, stream)?;
    let unflushed = vm.state::<Unflushed>();
    if stream.output.is_empty() && !unflushed.0.contains(&stream) {
        // Files that are never closed must not be kept open without end.
        if unflushed.0.len() >= 32 {
            flush_all(vm);
        }
        unflushed.edit(vm).0.push(stream);
    }
    stream.edit(vm).rewind_input();
    let mut done = 0;
    while let Some(rest) = string.bytes(vm).get(done..).filter(|rest| !rest.is_empty()) {
        let chunk = &rest[..rest.len().min(8 * BUFFER_SIZE)];
        stream.edit(vm).output.extend_from_slice(chunk);
        done += chunk.len();
        if stream.output.len() >= BUFFER_SIZE {
            flush(vm, stream)?;
            if !unflushed.0.contains(&stream) {
                unflushed.edit(vm).0.push(stream);
            }
        }
    }
    Ok(())
}

pub(super) fn finish_writing(vm: &mut Vm, stream: Gc<Stream>) -> Result<()> {
    if stream.sync || stream.is_terminal { flush(vm, stream) } else { Ok(()) }
}

pub(super) fn prepare_reading(vm: &mut Vm, stream: Gc<Stream>) -> Result<()> {
    stream.open_file(vm)?;
    if stream.readable { flush(vm, stream) } else { Err(vm.error(IOError, "not opened for reading")) }
}

/// Reads up to `most` more bytes ahead. False at the end of the file.
pub(super) fn fill(vm: &mut Vm, stream: Gc<Stream>, most: usize) -> Result<bool> {
    loop {
        vm.poll()?;
        wait(vm, stream, libc::POLLIN)?;
        let this = stream.edit(vm);
        this.unread(&[]);
        let len = this.input.len();
        this.input
            .try_reserve(most)
            .map_err(|_| vm.error(boule_vm::Builtin::NoMemoryError, "failed to allocate memory"))?;
        this.input.resize(len + most, 0);
        let result =
            this.file.as_ref().map_or(Ok(Some(0)), |mut file| unless_transient(file.read(&mut this.input[len..])));
        this.input.truncate(len + result.as_ref().map_or(0, |count| count.unwrap_or(0)));
        if let Some(count) = result.map_err(|error| this.failure(vm, &error, "io_fread"))? {
            return Ok(count > 0);
        }
    }
}
