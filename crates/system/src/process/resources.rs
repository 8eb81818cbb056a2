//! What this process may use and has used: limits, priorities and processor time.

use crate::errno::or_raise;
use crate::os::process;
use boule_core::protocol::arguments::to_int;
use boule_vm::Builtin::{ArgumentError, RangeError};
use boule_vm::{FromValue, Result, Value, Vm, known_class, method, setup};
use dashu_int::IBig;

macro_rules! resources {
    ($($name:ident)*) => { &[$((stringify!($name), libc::$name as i32)),*] };
}

const RESOURCES: &[(&str, i32)] = resources!(
    RLIMIT_AS RLIMIT_CORE RLIMIT_CPU RLIMIT_DATA RLIMIT_FSIZE RLIMIT_MEMLOCK RLIMIT_MSGQUEUE RLIMIT_NICE RLIMIT_NOFILE
    RLIMIT_NPROC RLIMIT_RSS RLIMIT_RTPRIO RLIMIT_RTTIME RLIMIT_SIGPENDING RLIMIT_STACK
);
const UNLIMITED: [&str; 3] = ["RLIM_INFINITY", "RLIM_SAVED_MAX", "RLIM_SAVED_CUR"];

setup!(|vm| {
    let process = vm.class(known_class!(Process));
    for &(name, number) in RESOURCES.iter().chain(resources!(PRIO_PROCESS PRIO_PGRP PRIO_USER)) {
        vm.define_constant(process, name, number.into());
    }
    UNLIMITED.iter().for_each(|name| vm.define_constant(process, name, vm.integer(libc::RLIM_INFINITY)));
    Ok(())
});

/// The text of a Symbol, or of what is or converts to a String.
fn name_in(vm: &mut Vm, value: Value) -> Result<Option<String>> {
    if let Some(symbol) = value.as_symbol() {
        return Ok(Some(symbol.to_string()));
    }
    Ok(vm.try_to_string(value)?.map(|name| name.text(vm).into_owned()))
}

pub fn resource_named(name: &str) -> Option<i32> {
    RESOURCES.iter().find(|(known, _)| known["RLIMIT_".len()..] == *name).map(|&(_, number)| number)
}

pub struct Resource(pub i32);

impl FromValue for Resource {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        let Some(name) = name_in(vm, value)? else { return to_int(vm, value).map(Self) };
        resource_named(&name).map(Self).ok_or_else(|| vm.error(ArgumentError, format!("invalid resource name: {name}")))
    }
}

#[derive(Clone, Copy)]
pub struct Limit(pub u64);

impl FromValue for Limit {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        match name_in(vm, value)? {
            Some(name) if UNLIMITED.iter().any(|known| known["RLIM_".len()..] == name) => Ok(Self(libc::RLIM_INFINITY)),
            Some(name) => Err(vm.error(ArgumentError, format!("invalid resource value: {name}"))),
            None => {
                let number: IBig = vm.convert(value)?;
                let limit = u64::try_from(&number).ok().or_else(|| Some(i64::try_from(&number).ok()? as u64));
                limit.map(Self).ok_or_else(|| vm.error(RangeError, "bignum too big to convert into 'unsigned long'"))
            }
        }
    }
}

#[method(Process, "getrlimit", module_function)]
fn getrlimit(vm: &Vm, _: Value, resource: Resource) -> Result<[u64; 2]> {
    let limits = or_raise(vm, process::limits(resource.0), "getrlimit")?;
    Ok([limits.rlim_cur, limits.rlim_max])
}

#[method(Process, "setrlimit", module_function)]
fn setrlimit(vm: &Vm, _: Value, resource: Resource, soft: Limit, hard: Option<boule_vm::Nilable<Limit>>) -> Result<()> {
    let limits = libc::rlimit { rlim_cur: soft.0, rlim_max: hard.and_then(|hard| hard.0).unwrap_or(soft).0 };
    or_raise(vm, process::set_limits(resource.0, &limits), "setrlimit")
}

#[method(Process, "getpriority", module_function)]
fn getpriority(vm: &Vm, _: Value, kind: i64, id: i64) -> Result<i64> {
    or_raise(vm, process::priority(kind, id), "getpriority")
}

#[method(Process, "setpriority", module_function)]
fn setpriority(vm: &Vm, _: Value, kind: i64, id: i64, priority: i64) -> Result<i32> {
    or_raise(vm, process::set_priority(kind, id, priority), "setpriority")
}

/// User and system seconds, of this process or of the children that it has waited for.
#[method(Process, "__usage", singleton)]
fn usage(_: &Vm, _: Value, of_children: bool) -> [f64; 2] {
    let usage = process::usage(of_children);
    [usage.ru_utime, usage.ru_stime].map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6)
}
