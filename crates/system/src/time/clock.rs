//! The system's clocks.

use crate::errno::{errno_error, os_error};
use crate::os::checked;
use boule_core::protocol::arguments::Int;
use boule_vm::Builtin::ArgumentError;
use boule_vm::{Result, Value, Vm, known_class, method, module, setup};

module!(Process);
setup!(|vm| {
    let clocks = [
        ("CLOCK_REALTIME", libc::CLOCK_REALTIME),
        ("CLOCK_MONOTONIC", libc::CLOCK_MONOTONIC),
        ("CLOCK_MONOTONIC_RAW", libc::CLOCK_MONOTONIC_RAW),
        ("CLOCK_REALTIME_COARSE", libc::CLOCK_REALTIME_COARSE),
        ("CLOCK_REALTIME_ALARM", libc::CLOCK_REALTIME_ALARM),
        ("CLOCK_MONOTONIC_COARSE", libc::CLOCK_MONOTONIC_COARSE),
        ("CLOCK_BOOTTIME", libc::CLOCK_BOOTTIME),
        ("CLOCK_BOOTTIME_ALARM", libc::CLOCK_BOOTTIME_ALARM),
        ("CLOCK_TAI", libc::CLOCK_TAI),
        ("CLOCK_PROCESS_CPUTIME_ID", libc::CLOCK_PROCESS_CPUTIME_ID),
        ("CLOCK_THREAD_CPUTIME_ID", libc::CLOCK_THREAD_CPUTIME_ID),
    ];
    clocks
        .iter()
        .for_each(|&(name, id)| vm.define_constant(vm.class(known_class!(Process)), name, Value::small(id.into())));
    Ok(())
});

type Query = unsafe extern "C" fn(libc::clockid_t, *mut libc::timespec) -> libc::c_int;

/// The clock that a Symbol names, and the nanoseconds that it is rounded down to.
fn named_clock(name: &[u8]) -> Option<(libc::clockid_t, i128)> {
    Some(match name {
        b"CLOCK_REALTIME" => (libc::CLOCK_REALTIME, 1),
        b"CLOCK_MONOTONIC" => (libc::CLOCK_MONOTONIC, 1),
        b"CLOCK_PROCESS_CPUTIME_ID" => (libc::CLOCK_PROCESS_CPUTIME_ID, 1),
        b"CLOCK_THREAD_CPUTIME_ID" => (libc::CLOCK_THREAD_CPUTIME_ID, 1),
        b"GETTIMEOFDAY_BASED_CLOCK_REALTIME" => (libc::CLOCK_REALTIME, 1000),
        b"TIME_BASED_CLOCK_REALTIME" => (libc::CLOCK_REALTIME, 1_000_000_000),
        b"TIMES_BASED_CLOCK_MONOTONIC" => (libc::CLOCK_MONOTONIC, 10_000_000),
        b"TIMES_BASED_CLOCK_PROCESS_CPUTIME_ID" => (libc::CLOCK_PROCESS_CPUTIME_ID, 10_000_000),
        b"GETRUSAGE_BASED_CLOCK_PROCESS_CPUTIME_ID" | b"CLOCK_BASED_CLOCK_PROCESS_CPUTIME_ID" => {
            (libc::CLOCK_PROCESS_CPUTIME_ID, 1000)
        }
        _ => return None,
    })
}

/// The answer and the clock's step, in nanoseconds.
fn ask(vm: &mut Vm, query: Query, name: &str, clock: Value) -> Result<(i128, i128)> {
    let (id, step) = match clock.as_symbol() {
        Some(symbol) => {
            named_clock(symbol.bytes()).ok_or_else(|| errno_error(vm, libc::EINVAL, &format!("{name}(:{symbol})")))?
        }
        None => (vm.convert::<Int>(clock)?.0, 1),
    };
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: both queries only write the `timespec` that they are given.
    checked(unsafe { query(id, &raw mut time) }).map_err(|error| os_error(vm, &error, &format!(" - {name}({id})")))?;
    Ok((i128::from(time.tv_sec) * 1_000_000_000 + i128::from(time.tv_nsec), step))
}

fn in_unit(vm: &Vm, nanoseconds: i128, unit: Option<Value>) -> Result<Value> {
    let Some(unit) = unit.and_then(Value::non_nil) else { return Ok(vm.float(nanoseconds as f64 / 1e9)) };
    let unit = unit.as_symbol().ok_or_else(|| vm.wrong_type(unit, "Symbol"))?;
    Ok(match unit.bytes() {
        b"float_second" => vm.float(nanoseconds as f64 / 1e9),
        b"float_millisecond" => vm.float(nanoseconds as f64 / 1e6),
        b"float_microsecond" => vm.float(nanoseconds as f64 / 1e3),
        b"second" => vm.integer(nanoseconds / 1_000_000_000),
        b"millisecond" => vm.integer(nanoseconds / 1_000_000),
        b"microsecond" => vm.integer(nanoseconds / 1000),
        b"nanosecond" => vm.integer(nanoseconds),
        _ => return Err(vm.error(ArgumentError, format!("unexpected unit: {unit}"))),
    })
}

#[method(Process, "clock_gettime", module_function)]
fn time(vm: &mut Vm, _: Value, clock: Value, unit: Option<Value>) -> Result<Value> {
    let (nanoseconds, step) = ask(vm, libc::clock_gettime, "clock_gettime", clock)?;
    in_unit(vm, if step == 1 { nanoseconds } else { nanoseconds / step * step }, unit)
}

#[method(Process, "clock_getres", module_function)]
fn resolution(vm: &mut Vm, _: Value, clock: Value, unit: Option<Value>) -> Result<Value> {
    let (nanoseconds, step) = ask(vm, libc::clock_getres, "clock_getres", clock)?;
    if unit == Some(boule_vm::sym!("hertz").into()) {
        return Ok(vm.float(1e9 / nanoseconds.max(step) as f64));
    }
    in_unit(vm, nanoseconds.max(step), unit)
}
