//! Waiting until streams are ready.

use super::input::prepare_reading;
use super::output::{flush, writer_of};
use super::transfer::{as_caller, call_hook, still_open};
use super::{Io, Stream, to_io};
use crate::errno::Int;
use crate::fiber::scheduler;
use crate::thread::{self, Turn, Wait};
use boule_vm::Builtin::ArgumentError;
use boule_vm::{Array, NIL, Rest, Result, Unwind, Value, Vm, class, method, sym};
use libc::{POLLERR, POLLHUP, POLLIN, POLLNVAL, POLLOUT, POLLPRI};

class!(IO::TimeoutError < IOError);

const TIMED_OUT: &str = "Blocking operation timed out!";

/// Those of the wanted events that would not block now. Neither a read nor a write blocks on a broken stream.
fn ready_events(entry: &libc::pollfd) -> i16 {
    let broken = if entry.revents & (POLLERR | POLLHUP | POLLNVAL) == 0 { 0 } else { POLLIN | POLLOUT };
    (entry.revents | broken) & entry.events
}

fn poll_once(vm: &mut Vm, io: Io, events: i16, limit: Wait) -> Result<i16> {
    let fd = still_open(vm, io)?;
    if let Some(scheduler) = scheduler::current(vm) {
        let arguments = [io.into(), i32::from(events).into(), vm.value(limit.seconds_left())];
        let answer = call_hook(vm, io, scheduler, sym!("io_wait"), &arguments)?;
        return Ok(answer.as_fixnum().map_or(if answer.is_truthy() { events } else { 0 }, |ready| ready as i16));
    }
    let mut entry = [libc::pollfd { fd, events, revents: 0 }];
    as_caller(vm, io, |vm| thread::poll_until_interrupt(vm, &mut entry, limit.deadline()))?;
    thread::serve_interrupts(vm).map(|()| ready_events(&entry[0]))
}

/// The events that are ready, which are none if the time is up. They have the values of `poll`'s and of IO's constants.
pub fn wait_within(vm: &mut Vm, io: Io, events: i16, limit: Wait) -> Result<i16> {
    loop {
        let ready = poll_once(vm, io, events, limit)?;
        still_open(vm, io)?;
        if ready != 0 || limit.is_over() || scheduler::current(vm).is_some() {
            return Ok(ready);
        }
    }
}

pub fn timed_out(vm: &Vm, message: &str) -> Unwind {
    vm.error_of(vm.class_named("IO::TimeoutError"), message)
}

/// Waits for as long as the stream's own timeout allows.
pub fn wait(vm: &mut Vm, io: Io, events: i16) -> Result<()> {
    let limit = Wait::for_interval(vm, Some(io.timeout), Wait::Forever)?;
    if wait_within(vm, io, events, limit)? == 0 && !io.timeout.is_nil() {
        return Err(timed_out(vm, TIMED_OUT));
    }
    Ok(())
}

/// Runs `body` in one of the stream's turns, waiting for that as long as its timeout allows.
pub(super) fn in_turn<T>(
    vm: &mut Vm,
    io: Io,
    turn: fn(&mut Stream) -> &mut Turn,
    body: impl FnOnce(&mut Vm) -> Result<T>,
) -> Result<T> {
    let limit = Wait::for_interval(vm, Some(io.timeout), Wait::Forever)?;
    Turn::take(vm, io.into(), limit, |vm| turn(io.edit(vm)), body)?.ok_or_else(|| timed_out(vm, TIMED_OUT))
}

#[method(IO, "timeout")]
fn timeout(vm: &Vm, io: Io) -> Result<Value> {
    io.check_initialized(vm).map(|()| io.timeout)
}

#[method(IO, "timeout=")]
fn set_timeout(vm: &mut Vm, io: Io, timeout: Value) -> Result<Io> {
    io.check_initialized(vm)?;
    Wait::for_interval(vm, Some(timeout), Wait::Forever)?;
    io.edit(vm).timeout = timeout;
    Ok(io)
}

/// Without a timeout of its own, the stream's applies.
fn wait_for(vm: &mut Vm, io: Io, events: i16, timeout: Option<Value>) -> Result<i16> {
    let limit = Wait::for_interval(vm, timeout.and_then(Value::non_nil).or(Some(io.timeout)), Wait::Forever)?;
    io.open_file(vm)?;
    wait_within(vm, io, events, limit)
}

fn wait_for_input(vm: &mut Vm, io: Io, event: i16, timeout: Option<Value>) -> Result<Value> {
    prepare_reading(vm, io)?;
    if io.has_input() {
        return Ok(true.into());
    }
    Ok(if wait_for(vm, io, event, timeout)? == 0 { NIL } else { io.into() })
}

#[method(IO, "wait_readable")]
fn wait_readable(vm: &mut Vm, io: Io, timeout: Option<Value>) -> Result<Value> {
    wait_for_input(vm, io, POLLIN, timeout)
}

#[method(IO, "wait_priority")]
fn wait_priority(vm: &mut Vm, io: Io, timeout: Option<Value>) -> Result<Value> {
    wait_for_input(vm, io, POLLPRI, timeout)
}

#[method(IO, "wait_writable")]
fn wait_writable(vm: &mut Vm, io: Io, timeout: Option<Value>) -> Result<Option<Io>> {
    let writer = writer_of(vm, io)?;
    Ok((wait_for(vm, writer, POLLOUT, timeout)? != 0).then_some(io))
}

/// The events that Symbols name, and the timeout that may be among them.
fn named_events(vm: &mut Vm, arguments: &[Value]) -> Result<(i16, Option<Value>)> {
    let (mut events, mut timeout) = (0, None);
    for &argument in arguments {
        match argument.as_symbol().map(|mode| (mode, mode.bytes())) {
            Some((_, b"r" | b"read" | b"readable")) => events |= POLLIN,
            Some((_, b"w" | b"write" | b"writable")) => events |= POLLOUT,
            Some((_, b"rw" | b"read_write" | b"readable_writable")) => events |= POLLIN | POLLOUT,
            Some((mode, _)) => return Err(vm.error(ArgumentError, format!("unsupported mode: {mode}"))),
            None if timeout.is_some() => return Err(vm.error(ArgumentError, "timeout given more than once")),
            None => timeout = Wait::for_interval(vm, Some(argument), Wait::Forever).map(|_| Some(argument))?,
        }
    }
    Ok((if events == 0 { POLLIN } else { events }, timeout))
}

#[method(IO, "wait")]
fn wait_for_events(vm: &mut Vm, io: Io, arguments: Rest<'_>) -> Result<Value> {
    let gives_events = arguments.len() == 2 && !arguments.iter().any(|argument| argument.is_symbol());
    let (events, timeout) = match *arguments {
        [events, timeout] if gives_events => match vm.convert(events)? {
            Int(events @ 1..) => (events as i16, Some(timeout)),
            _ => return Err(vm.error(ArgumentError, "Events must be positive integer!")),
        },
        _ => named_events(vm, &arguments)?,
    };
    io.open_file(vm)?;
    let is_buffered = io.has_input() && events & POLLIN != 0;
    Ok(match if is_buffered { POLLIN } else { wait_for(vm, io, events, timeout)? } {
        0 => NIL,
        ready if gives_events => i32::from(ready).into(),
        _ if is_buffered => true.into(),
        _ => io.into(),
    })
}

#[method(IO, "select", singleton)]
#[method(Kernel, "select", module_function)]
fn select(vm: &mut Vm, _: Value, arguments: Rest<'_>) -> Result<Value> {
    const EVENTS: [i16; 3] = [POLLIN, POLLOUT, POLLPRI];
    vm.check_arity(arguments.len(), 1, 4)?;
    if let Some(answer) = scheduler::try_hook(vm, sym!("io_select"), &arguments)? {
        return Ok(answer);
    }
    let timeout = arguments.get(3).copied().filter(|timeout| timeout.as_float() != Some(f64::INFINITY));
    let mut limit = Wait::for_interval(vm, timeout, Wait::Forever)?;
    // Each object as it was given, then its stream.
    let (given, mut entries) = (Array::new(vm), Vec::new());
    for (&list, events) in arguments.iter().zip(EVENTS).filter(|(list, _)| !list.is_nil()) {
        for item in list.as_array().ok_or_else(|| vm.wrong_type(list, "Array"))?.iter() {
            let io = to_io(vm, item)?;
            let io = io.writer.filter(|_| events == POLLOUT).unwrap_or(io);
            if events == POLLIN && io.kind == super::Kind::Regular {
                flush(vm, io)?;
            }
            given.extend(vm, &[item, io.into()])?;
            entries.push(libc::pollfd { fd: -1, events, revents: 0 });
        }
    }
    let streams = || given.iter().skip(1).step_by(2).filter_map(Value::as_record::<Stream>);
    loop {
        for (entry, io) in entries.iter_mut().zip(streams()) {
            entry.fd = io.descriptor(vm)?;
            if entry.events == POLLIN && io.has_input() {
                limit = Wait::for_seconds(Some(0.0));
            }
        }
        thread::poll_descriptors(vm, &mut entries, limit.deadline())?;
        let mut ready: [Vec<Value>; 3] = Default::default();
        for ((entry, io), item) in entries.iter().zip(streams()).zip(given.iter().step_by(2)) {
            io.open_file(vm)?;
            if ready_events(entry) != 0 || entry.events == POLLIN && io.has_input() {
                ready[EVENTS.iter().position(|&events| events == entry.events).unwrap_or(0)].push(item);
            }
        }
        if ready.iter().any(|items| !items.is_empty()) {
            return Ok(vm.value(ready));
        }
        if limit.is_over() {
            return Ok(NIL);
        }
    }
}
