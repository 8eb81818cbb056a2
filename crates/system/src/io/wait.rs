//! Waiting until streams are ready.

use super::transfer::{as_caller, call_hook, still_open};
use super::{Io, Stream};
use crate::fiber::scheduler;
use crate::thread::{self, Turn, Wait};
use boule_vm::{Result, Unwind, Value, Vm, class, known_class, method, sym};
use libc::{POLLERR, POLLHUP, POLLIN, POLLNVAL, POLLOUT};

class!(IO::TimeoutError < IOError);

const TIMED_OUT: &str = "Blocking operation timed out!";

/// Those of the wanted events that would not block now. Neither a read nor a write blocks on a broken stream.
pub(super) fn ready_events(entry: &libc::pollfd) -> i16 {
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
    vm.error(known_class!(IO::TimeoutError), message)
}

/// Waits for as long as the stream's own timeout allows.
pub fn wait(vm: &mut Vm, io: Io, events: i16) -> Result<()> {
    let limit = Wait::for_interval(vm, Some(io.view(vm).timeout), Wait::Forever)?;
    if wait_within(vm, io, events, limit)? == 0 && !io.view(vm).timeout.is_nil() {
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
    let limit = Wait::for_interval(vm, Some(io.view(vm).timeout), Wait::Forever)?;
    Turn::take(vm, io.into(), limit, |vm| turn(io.edit(vm)), body)?.ok_or_else(|| timed_out(vm, TIMED_OUT))
}

#[method(IO, "timeout")]
fn timeout(vm: &Vm, io: Io) -> Result<Value> {
    io.view(vm).check_initialized(vm).map(|()| io.view(vm).timeout)
}

#[method(IO, "timeout=")]
fn set_timeout(vm: &mut Vm, io: Io, timeout: Value) -> Result<Io> {
    io.view(vm).check_initialized(vm)?;
    Wait::for_interval(vm, Some(timeout), Wait::Forever)?;
    io.edit(vm).timeout = timeout;
    Ok(io)
}
