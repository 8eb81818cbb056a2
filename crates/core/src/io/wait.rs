//! Waiting until streams are ready.

use super::stream::flush;
use super::{Io, fileno, to_io};
use boule_vm::Builtin::{ArgumentError, TypeError};
use boule_vm::{Array, Result, Value, Vm, method};
use std::time::{Duration, Instant};

fn deadline(vm: &mut Vm, timeout: Option<Value>) -> Result<Option<Instant>> {
    let Some(timeout) = timeout.and_then(Value::non_nil) else { return Ok(None) };
    if !vm.is_a(timeout, vm.class(boule_vm::Builtin::Numeric)) {
        return Err(vm.error(TypeError, format!("can't convert {} into time interval", vm.class_name_of(timeout))));
    }
    match vm.convert::<f64>(timeout)? {
        seconds if seconds.is_nan() => Err(vm.error(boule_vm::Builtin::RangeError, "NaN out of Time range")),
        ..0.0 => Err(vm.error(ArgumentError, "time interval must not be negative")),
        seconds => {
            Ok(Duration::try_from_secs_f64(seconds).ok().and_then(|duration| Instant::now().checked_add(duration)))
        }
    }
}

/// Which of the streams are ready for their events, once one is or the time is up.
fn poll(vm: &mut Vm, streams: Array, events: &[i16], timeout: Option<Value>) -> Result<Vec<bool>> {
    let deadline = deadline(vm, timeout)?;
    loop {
        let (mut entries, mut ready) = (Vec::new(), Vec::new());
        for (io, &events) in streams.iter().filter_map(Value::as_record).zip(events) {
            entries.push(libc::pollfd { fd: fileno(vm, io)?, events, revents: 0 });
            ready.push(events == libc::POLLIN && !io.buffered().is_empty());
        }
        let left = deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
        let milliseconds = if ready.contains(&true) { 0 } else { left.as_micros().div_ceil(1000).min(50) as i32 };
        // SAFETY: the entries outlive the call.
        vm.blocking(|| unsafe { libc::poll(entries.as_mut_ptr(), entries.len() as libc::nfds_t, milliseconds) })?;
        vm.poll()?;
        for (ready, entry) in ready.iter_mut().zip(entries) {
            *ready |= entry.revents & if entry.events == libc::POLLPRI { libc::POLLPRI } else { !0 } != 0;
        }
        if ready.contains(&true) || left.is_zero() {
            return Ok(ready);
        }
    }
}

#[method(IO, "select", singleton)]
fn select(
    vm: &mut Vm,
    _: Value,
    read: Value,
    write: Option<Value>,
    error: Option<Value>,
    timeout: Option<Value>,
) -> Result<Option<[Vec<Value>; 3]>> {
    const EVENTS: [i16; 3] = [libc::POLLIN, libc::POLLOUT, libc::POLLPRI];
    let (given, streams, mut events) = (Array::new(vm), Array::new(vm), Vec::new());
    for (list, event) in [Some(read), write, error].into_iter().zip(EVENTS) {
        let Some(list) = list.and_then(Value::non_nil) else { continue };
        for item in list.as_array().ok_or_else(|| vm.wrong_type(list, "Array"))?.iter() {
            let io = to_io(vm, item)?;
            given.push(vm, item)?;
            streams.push(vm, io.into())?;
            events.push(event);
        }
    }
    let ready = poll(vm, streams, &events, timeout)?;
    let ready_for = |event| {
        (0..events.len())
            .filter(|&index| ready[index] && events[index] == event)
            .filter_map(|index| given.get(index))
            .collect()
    };
    Ok(ready.contains(&true).then(|| EVENTS.map(ready_for)))
}

fn wait_for(vm: &mut Vm, io: Io, event: i16, timeout: Option<Value>) -> Result<Option<Io>> {
    flush(vm, io)?;
    Ok(poll(vm, Array::from_slice(vm, &[io.into()]), &[event], timeout)?[0].then_some(io))
}

#[method(IO, "wait_readable")]
fn wait_readable(vm: &mut Vm, io: Io, timeout: Option<Value>) -> Result<Option<Io>> {
    wait_for(vm, io, libc::POLLIN, timeout)
}

#[method(IO, "wait_writable")]
fn wait_writable(vm: &mut Vm, io: Io, timeout: Option<Value>) -> Result<Option<Io>> {
    wait_for(vm, io, libc::POLLOUT, timeout)
}
