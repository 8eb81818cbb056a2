//! The state of an IO.

use super::coding::Coding;
use crate::errno::os_error;
use crate::fiber::Fiber;
use crate::os::descriptor;
use crate::thread::{Thread, Turn};
use boule_core::strings::encoding::Transcoder;
use boule_vm::Builtin::IOError;
use boule_vm::{Gc, Result, Str, Trace, Unwind, Value, Vm, record};
use std::collections::TryReserveError;
use std::fs::File;
use std::io::{self, IsTerminal, Seek, SeekFrom};
use std::os::fd::{AsRawFd, IntoRawFd, RawFd};
use std::os::unix::fs::FileTypeExt;

pub const BUFFER_SIZE: usize = 8192;

/// Bytes that are added at the back and taken from the front.
#[derive(Default)]
pub struct Queue {
    bytes: Vec<u8>,
    taken: usize,
    version: usize,
}

impl Queue {
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[self.taken..]
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.bytes.len() - self.taken
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// It changes whenever the front does, after which an offset into the bytes means something else.
    #[inline]
    pub fn version(&self) -> usize {
        self.version
    }

    #[inline]
    pub fn consume(&mut self, count: usize) {
        let count = count.min(self.len());
        (self.taken, self.version) = (self.taken + count, self.version + count);
        if self.is_empty() {
            self.clear();
        }
    }

    pub fn clear(&mut self) {
        (self.taken, self.version) = (0, self.version + self.len());
        self.bytes.clear();
        self.bytes.shrink_to(16 * BUFFER_SIZE);
    }

    pub fn unread(&mut self, bytes: &[u8]) {
        self.version += bytes.len();
        match self.taken.checked_sub(bytes.len()) {
            Some(start) => {
                self.bytes[start..self.taken].copy_from_slice(bytes);
                self.taken = start;
            }
            None => _ = self.bytes.splice(..std::mem::take(&mut self.taken), bytes.iter().copied()),
        }
    }

    /// An empty vector for [`Self::append`]: the queue's own, if that holds nothing.
    pub fn spare_storage(&mut self) -> Vec<u8> {
        if self.bytes.is_empty() { std::mem::take(&mut self.bytes) } else { Vec::new() }
    }

    pub fn append(&mut self, bytes: Vec<u8>) -> std::result::Result<(), TryReserveError> {
        if self.is_empty() {
            (self.bytes, self.taken) = (bytes, 0);
        } else {
            self.back().try_reserve(bytes.len())?;
            self.bytes.extend_from_slice(&bytes);
        }
        Ok(())
    }

    /// The storage, for adding to.
    #[inline]
    pub fn back(&mut self) -> &mut Vec<u8> {
        if self.taken > self.len() {
            self.bytes.drain(..std::mem::take(&mut self.taken));
        }
        &mut self.bytes
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Uninitialized,
    /// It always counts as ready, though a call on it may be slow.
    Regular,
    Socket,
    Terminal,
    Other,
}

#[derive(Default, Trace)]
pub struct Stream {
    /// Absent when closed.
    #[plain]
    pub file: Option<File>,
    #[plain]
    pub kind: Kind,
    pub path: Option<Str>,
    pub readable: bool,
    pub writable: bool,
    pub is_appending: bool,
    pub sync: bool,
    /// The descriptor outlives the IO.
    pub is_borrowed: bool,
    pub coding: Coding,
    pub lineno: i64,
    pub timeout: Value,
    /// The process that `popen` started.
    pub child: Option<i32>,
    /// What a two-way `popen` writes to.
    pub writer: Option<Gc<Stream>>,
    #[plain]
    pub input: Queue,
    /// Input that has been converted, if the coding asks for that.
    #[plain]
    pub(super) text: Queue,
    #[plain]
    pub(super) decoder: Option<Box<Transcoder>>,
    #[plain]
    pub(super) output: Queue,
    /// Some of the output has been taken from the buffer for a system call, and may come back.
    pub(super) is_flushing: bool,
    /// The last step of converting output, if that has a state to keep between writes.
    #[plain]
    pub(super) encoder: Option<Box<Transcoder>>,
    pub(super) reading: Turn,
    pub(super) writing: Turn,
    /// The threads that are in a system call on the descriptor.
    pub(super) callers: Vec<Gc<Thread>>,
    /// The fibers that are in a scheduler's hook for it.
    pub(super) scheduled: Vec<Gc<Fiber>>,
    /// Who is writing the last of the output, so as to close it.
    pub(super) closer: Option<Gc<Fiber>>,
}
record!(mut Stream as "IO");

impl Drop for Stream {
    fn drop(&mut self) {
        self.write_last_output();
        // There is nobody left to tell of a failure.
        let _ = self.detach().map(descriptor::close);
    }
}

impl Stream {
    pub fn attach(&mut self, file: File) {
        self.kind = match file.metadata().map(|metadata| metadata.file_type()) {
            Ok(kind) if kind.is_file() || kind.is_dir() => Kind::Regular,
            Ok(kind) if kind.is_socket() => Kind::Socket,
            Ok(kind) if kind.is_char_device() && file.is_terminal() => Kind::Terminal,
            _ => Kind::Other,
        };
        self.file.replace(file).map(File::into_raw_fd);
    }

    pub fn check_initialized(&self, vm: &Vm) -> Result<()> {
        if self.kind == Kind::Uninitialized { Err(vm.error(IOError, "uninitialized stream")) } else { Ok(()) }
    }

    #[inline]
    pub fn open_file(&self, vm: &Vm) -> Result<&File> {
        match &self.file {
            Some(file) => Ok(file),
            None => self.check_initialized(vm).and_then(|()| Err(vm.error(IOError, "closed stream"))),
        }
    }

    pub fn descriptor(&self, vm: &Vm) -> Result<RawFd> {
        self.open_file(vm).map(File::as_raw_fd)
    }

    pub fn failure(&self, vm: &Vm, error: &io::Error, function: &str) -> Unwind {
        os_error(vm, error, &self.path.map(|path| format!(" @ {function} - {}", path.text(vm))).unwrap_or_default())
    }

    pub(super) fn is_standard(&self) -> bool {
        self.file.as_ref().is_some_and(|file| file.as_raw_fd() <= 2)
    }

    #[inline]
    pub(super) fn has_output(&self) -> bool {
        !self.output.is_empty() || self.is_flushing
    }

    pub fn has_input(&self) -> bool {
        !self.input.is_empty() || !self.text.is_empty()
    }

    pub fn discard_input(&mut self) {
        self.input.clear();
        self.text.clear();
        self.decoder = None;
    }

    /// Gives back to a file what was read ahead, so that its offset is the program's.
    #[inline]
    pub fn rewind_input(&mut self) {
        let back = SeekFrom::Current(-(self.input.len() as i64));
        if !self.input.is_empty()
            && self.kind != Kind::Socket
            && self.file.as_ref().is_some_and(|mut file| file.seek(back).is_ok())
        {
            self.input.clear();
        }
    }

    /// Leaves the stream closed. Returns the descriptor to close, unless that is borrowed or one of the standard three,
    /// which the process goes on needing.
    pub(super) fn detach(&mut self) -> Option<RawFd> {
        (self.output, self.input, self.text, self.decoder, self.encoder, self.closer) = Default::default();
        self.file.take().map(File::into_raw_fd).filter(|&fd| fd > 2 && !self.is_borrowed)
    }
}
