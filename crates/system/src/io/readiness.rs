//! `IO#wait`, its kin, and `IO.select`.

use super::input::prepare_reading;
use super::output::{flush, writer_of};
use super::wait::{ready_events, wait_within};
use super::{Io, Stream, to_io};
use crate::fiber::scheduler;
use crate::thread::{self, Wait};
use boule_core::protocol::arguments::Int;
use boule_vm::Builtin::ArgumentError;
use boule_vm::{Array, NIL, Rest, Result, Value, Vm, method, sym};
use libc::{POLLIN, POLLOUT, POLLPRI};

/// Without a timeout of its own, the stream's applies.
fn wait_for(vm: &mut Vm, io: Io, events: i16, timeout: Option<Value>) -> Result<i16> {
    let limit = Wait::for_interval(vm, timeout.and_then(Value::non_nil).or(Some(io.view(vm).timeout)), Wait::Forever)?;
    io.view(vm).open_file(vm)?;
    wait_within(vm, io, events, limit)
}

fn wait_for_input(vm: &mut Vm, io: Io, event: i16, timeout: Option<Value>) -> Result<Value> {
    prepare_reading(vm, io)?;
    if io.view(vm).has_input() {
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
    io.view(vm).open_file(vm)?;
    let is_buffered = io.view(vm).has_input() && events & POLLIN != 0;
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
            let io = io.view(vm).writer.filter(|_| events == POLLOUT).unwrap_or(io);
            if events == POLLIN && io.view(vm).kind == super::Kind::Regular {
                flush(vm, io)?;
            }
            given.extend(vm, &[item, io.into()])?;
            entries.push(libc::pollfd { fd: -1, events, revents: 0 });
        }
    }
    let streams = || given.iter().skip(1).step_by(2).filter_map(Value::as_record::<Stream>);
    loop {
        for (entry, io) in entries.iter_mut().zip(streams()) {
            entry.fd = io.view(vm).descriptor(vm)?;
            if entry.events == POLLIN && io.view(vm).has_input() {
                limit = Wait::for_seconds(Some(0.0));
            }
        }
        thread::poll_descriptors(vm, &mut entries, limit.deadline())?;
        let mut ready: [Vec<Value>; 3] = Default::default();
        for ((entry, io), item) in entries.iter().zip(streams()).zip(given.iter().step_by(2)) {
            io.view(vm).open_file(vm)?;
            if ready_events(entry) != 0 || entry.events == POLLIN && io.view(vm).has_input() {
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
