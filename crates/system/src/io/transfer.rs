//! System calls on a stream's descriptor. `input.rs` and `output.rs` move its buffers' bytes with these.
//!
//! - A call that can block runs without the VM's lock, on memory that no other thread can reach.
//! - Its result is recorded in the stream before any interrupt is served, so an interrupt loses and repeats nothing.
//! - The descriptor is closed only once every thread has left its calls, so none reaches a file that reuses the number.

use super::Io;
use super::stream::Kind;
use crate::fiber::{self, scheduler};
use crate::os::descriptor::{self, is_nonblocking, is_ready};
use crate::thread;
use boule_vm::Builtin::{IOError, NoMemoryError};
use boule_vm::{Array, Gc, Result, Str, Symbol, Value, Vm, sym};
use std::fs::File;
use std::io::{self, ErrorKind, IoSlice, Write};
use std::os::fd::RawFd;
use std::time::Duration;

const CLOSED_MEANWHILE: &str = "stream closed in another thread";

/// How many bytes one call moved. `None` if it should be made again once the stream is ready.
pub(super) type Moved = io::Result<Option<usize>>;

pub(super) fn unless_transient(result: io::Result<usize>) -> Moved {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::WouldBlock) => Ok(None),
        other => other.map(Some),
    }
}

/// The descriptor, for an operation that found the stream open and has let others run since.
pub(super) fn still_open(vm: &Vm, io: Io) -> Result<RawFd> {
    if io.view(vm).file.is_none() || io.view(vm).closer.is_some_and(|closer| closer != fiber::current(vm)) {
        return Err(vm.error(IOError, CLOSED_MEANWHILE));
    }
    io.view(vm).descriptor(vm)
}

/// Runs a system call, and no Ruby code, such that closing the stream interrupts it and waits for it.
pub(super) fn as_caller<T>(vm: &mut Vm, io: Io, call: impl FnOnce(&mut Vm) -> T) -> T {
    let thread = thread::current(vm);
    io.edit(vm).callers.push(thread);
    let result = call(vm);
    io.edit(vm).callers.retain(|&other| other != thread);
    result
}

/// Calls a scheduler's hook, such that closing the stream raises in the fiber.
pub(super) fn call_hook(vm: &mut Vm, io: Io, scheduler: Value, hook: Symbol, arguments: &[Value]) -> Result<Value> {
    let fiber = fiber::current(vm);
    if io.view(vm).scheduled.contains(&fiber) {
        return vm.send(scheduler, hook, arguments);
    }
    io.edit(vm).scheduled.push(fiber);
    let answer = vm.send(scheduler, hook, arguments);
    io.edit(vm).scheduled.retain(|&other| other != fiber);
    answer
}

/// Has all who are using a stream that is being closed find that out.
pub(super) fn evict(vm: &mut Vm, io: Io) -> Result<()> {
    io.view(vm)
        .callers
        .iter()
        .filter(|caller| caller.view(vm).is_alive())
        .for_each(|caller| caller.view(vm).interrupt_call());
    while io.view(vm).callers.iter().any(|caller| caller.view(vm).is_alive()) {
        thread::unlocked(vm, || std::thread::sleep(Duration::from_micros(50)));
    }
    let waiters =
        io.view(vm).scheduled.iter().filter(|&&waiter| waiter != fiber::current(vm)).map(|waiter| waiter.value());
    for waiter in Array::from_slice(vm, &waiters.collect::<Vec<_>>()).iter() {
        let fiber: Gc<fiber::Fiber> = vm.convert(waiter)?;
        let is_waiting = io.view(vm).scheduled.contains(&fiber) && fiber.view(vm).thread.view(vm).is_alive();
        io.edit(vm).scheduled.retain(|&other| other != fiber);
        if let Some(scheduler) = fiber.view(vm).thread.view(vm).scheduler.filter(|_| is_waiting) {
            let exception = vm.new_exception(vm.class(IOError), CLOSED_MEANWHILE);
            vm.try_send(scheduler, sym!("fiber_interrupt"), &[waiter, exception])?;
        }
    }
    Ok(())
}

/// Makes a call without the lock, again and again for as long as interrupts end it but do not raise.
pub fn blocking_call<T>(vm: &mut Vm, io: Io, mut call: impl FnMut(&File) -> io::Result<T>) -> Result<io::Result<T>> {
    io.view(vm).open_file(vm)?;
    loop {
        thread::serve_interrupts(vm)?;
        let file = descriptor::borrow(still_open(vm, io)?);
        match as_caller(vm, io, |vm| thread::unlocked(vm, || call(&file))) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            result => return Ok(result),
        }
    }
}

/// One read or write, which for a socket must not block. It serves no interrupts.
pub(super) fn attempt(vm: &mut Vm, io: Io, event: i16, call: impl FnOnce(RawFd) -> io::Result<usize>) -> Result<Moved> {
    let fd = still_open(vm, io)?;
    let may_wait_inside = io.view(vm).timeout.is_nil() && scheduler::current(vm).is_none();
    let can_block = match io.view(vm).kind {
        Kind::Socket => false,
        Kind::Regular => true,
        // Nobody wants the lock, so it is not worth a system call to find out.
        _ if may_wait_inside && thread::is_alone(vm) => true,
        _ if is_nonblocking(fd).unwrap_or(true) => false,
        _ if may_wait_inside || is_ready(fd, event, 0) => true,
        _ => return Ok(Ok(None)),
    };
    let result = if can_block { as_caller(vm, io, |vm| thread::unlocked(vm, || call(fd))) } else { call(fd) };
    Ok(unless_transient(result))
}

/// One read of up to `most` bytes, which are added to `bytes`.
pub(super) fn read_once(vm: &mut Vm, io: Io, bytes: &mut Vec<u8>, most: usize) -> Result<Moved> {
    bytes.try_reserve(most).map_err(|_| vm.error(NoMemoryError, "failed to allocate memory"))?;
    let read = if io.view(vm).kind == Kind::Socket { descriptor::receive_now } else { descriptor::read };
    attempt(vm, io, libc::POLLIN, |fd| read(fd, bytes, most))
}

pub(super) fn write_parts<const N: usize>(kind: Kind, fd: RawFd, parts: [&[u8]; N]) -> io::Result<usize> {
    let mut present = parts.into_iter().filter(|part| !part.is_empty());
    match (present.next(), present.next()) {
        _ if kind == Kind::Socket => descriptor::send_now(fd, &parts.map(IoSlice::new)),
        (only, None) => descriptor::borrow(fd).write(only.unwrap_or_default()),
        _ => descriptor::borrow(fd).write_vectored(&parts.map(IoSlice::new)),
    }
}

/// A String that no program can reach, so that a system call may use its bytes while other threads run. It must be
/// kept on the machine stack, which stops the collector from moving or freeing them.
pub(super) struct Private(Str);

impl Private {
    /// A long one shares the original's bytes until that is changed.
    pub fn copy_of(vm: &Vm, string: Str) -> Self {
        Self(string.duplicate(vm))
    }

    pub fn from_bytes(vm: &Vm, bytes: &[u8]) -> Result<Self> {
        let string = Str::with_capacity(vm, bytes.len(), boule_vm::Encoding::BINARY)?;
        string.append(vm, bytes).map(|()| Self(string))
    }

    pub fn zeroed(vm: &Vm, len: usize) -> Result<Self> {
        let private = Self::from_bytes(vm, b"")?;
        private.0.resize(vm, len).map(|()| private)
    }

    pub fn bytes(&self, vm: &Vm) -> &[u8] {
        // SAFETY: only the holder can change the String, and the slice itself pins the bytes.
        unsafe { &*std::ptr::from_ref(self.0.bytes(vm)) }
    }

    pub fn bytes_mut(&mut self, vm: &Vm) -> Result<&mut [u8]> {
        // SAFETY: as in `bytes`, and they are no longer shared.
        self.0.bytes_mut(vm).map(|bytes| unsafe { &mut *std::ptr::from_mut(bytes) })
    }

    pub fn into_string(self) -> Str {
        self.0
    }
}
