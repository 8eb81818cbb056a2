//! The system's clocks.

use crate::errno::{checked, os_error};
use boule_vm::Builtin::ArgumentError;
use boule_vm::{Result, Value, Vm, method, module, setup};

module!(Process);
setup!(|vm| {
    let clocks = [
        ("CLOCK_REALTIME", libc::CLOCK_REALTIME),
        ("CLOCK_MONOTONIC", libc::CLOCK_MONOTONIC),
        ("CLOCK_MONOTONIC_RAW", libc::CLOCK_MONOTONIC_RAW),
        ("CLOCK_PROCESS_CPUTIME_ID", libc::CLOCK_PROCESS_CPUTIME_ID),
        ("CLOCK_THREAD_CPUTIME_ID", libc::CLOCK_THREAD_CPUTIME_ID),
    ];
    clocks.iter().for_each(|&(name, id)| vm.define_constant(vm.class_named("Process"), name, Value::small(id.into())));
    Ok(())
});

type Query = unsafe extern "C" fn(libc::clockid_t, *mut libc::timespec) -> libc::c_int;

fn ask(vm: &Vm, query: Query, name: &str, clock: i64, unit: Option<Value>) -> Result<Value> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: both queries only write the `timespec` that they are given.
    checked(unsafe { query(clock as libc::clockid_t, &raw mut time) })
        .map_err(|error| os_error(vm, &error, &format!(" - {name}({clock})")))?;
    let nanoseconds = i128::from(time.tv_sec) * 1_000_000_000 + i128::from(time.tv_nsec);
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
fn time(vm: &Vm, _: Value, clock: i64, unit: Option<Value>) -> Result<Value> {
    ask(vm, libc::clock_gettime, "clock_gettime", clock, unit)
}

#[method(Process, "clock_getres", module_function)]
fn resolution(vm: &Vm, _: Value, clock: i64, unit: Option<Value>) -> Result<Value> {
    ask(vm, libc::clock_getres, "clock_getres", clock, unit)
}
