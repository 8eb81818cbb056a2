//! Backtraces as programs see them: lists of Strings or of `Thread::Backtrace::Location`.
//!
//! An exception's `@__backtrace` is the VM's record until someone asks for it; then it is the Array,
//! and `@__locations` keeps the record.

use crate::objects::binding::visible_names;
use crate::protocol::caller::hide_native_frame;
use boule_vm::backtrace::{Backtrace, Location};
use boule_vm::{Array, Builtin, Gc, NIL, Nilable, Result, Str, Symbol, Value, Vm, class, known_class, method, sym};

class!(Thread::Backtrace < Object, allocator = none);
class!(Thread::Backtrace::Location < Object, allocator = none);

pub fn as_lines(vm: &Vm, locations: &[Location]) -> Value {
    vm.value(locations.iter().map(|location| location.text(vm)).collect::<Vec<_>>())
}

pub fn as_objects(vm: &Vm, locations: &[Location]) -> Value {
    let class = vm.class(known_class!(Thread::Backtrace::Location));
    vm.value(locations.iter().map(|&location| Gc::new(vm, class, location)).collect::<Vec<_>>())
}

/// The part of a backtrace that a start and a length, or a Range, choose. `walk` is told how much is needed.
pub fn select(
    vm: &mut Vm,
    start: Value,
    length: Option<Nilable<i64>>,
    walk: impl FnOnce(&Vm, usize) -> Vec<Location>,
) -> Result<Option<Vec<Location>>> {
    if length.is_none() && vm.as_range(start).is_some() {
        let all = walk(vm, usize::MAX);
        let indices = vm.value((0..all.len()).collect::<Vec<_>>());
        let chosen = vm.send(indices, sym!("[]"), &[start])?.as_array();
        return Ok(chosen
            .map(|chosen| chosen.iter().filter_map(|index| all.get(index.as_fixnum()? as usize).copied()).collect()));
    }
    let natural = |vm: &Vm, number: i64, what| {
        usize::try_from(number).map_err(|_| vm.error(Builtin::ArgumentError, format!("negative {what} ({number})")))
    };
    let start = vm.convert(start).and_then(|start| natural(vm, start, "level"))?;
    let length = length.and_then(|length| length.0).map_or(Ok(usize::MAX), |length| natural(vm, length, "size"))?;
    if length == 0 {
        return Ok(Some(Vec::new()));
    }
    Ok(walk(vm, start.saturating_add(length)).get(start..).map(|rest| rest.iter().take(length).copied().collect()))
}

/// The backtrace of the running native method's caller.
pub fn of_caller(vm: &Vm, limit: usize) -> Vec<Location> {
    hide_native_frame(vm);
    Backtrace::from_frame(vm.current_frame(), limit).0
}

#[method(Kernel, "caller", module_function)]
fn caller(vm: &mut Vm, _: Value, start: Option<Value>, length: Option<Nilable<i64>>) -> Result<Option<Value>> {
    Ok(select(vm, start.unwrap_or(1.into()), length, of_caller)?.map(|locations| as_lines(vm, &locations)))
}

#[method(Kernel, "caller_locations", module_function)]
fn caller_locations(
    vm: &mut Vm,
    _: Value,
    start: Option<Value>,
    length: Option<Nilable<i64>>,
) -> Result<Option<Value>> {
    Ok(select(vm, start.unwrap_or(1.into()), length, of_caller)?.map(|locations| as_objects(vm, &locations)))
}

#[method(Exception, "backtrace")]
fn backtrace(vm: &Vm, exception: Value) -> Value {
    if let Some(recorded) = vm.field(exception, sym!("@__backtrace")).as_record::<Backtrace>() {
        vm.force_field(exception, sym!("@__locations"), recorded.into());
        vm.force_field(exception, sym!("@__backtrace"), as_lines(vm, &recorded.0));
    }
    vm.field(exception, sym!("@__backtrace"))
}

#[method(Exception, "backtrace_locations")]
fn backtrace_locations(vm: &Vm, exception: Value) -> Value {
    backtrace(vm, exception);
    if let Some(recorded) = vm.field(exception, sym!("@__locations")).as_record::<Backtrace>() {
        vm.force_field(exception, sym!("@__locations"), as_objects(vm, &recorded.0));
    }
    vm.field(exception, sym!("@__locations"))
}

/// Those that were in scope where it was raised.
#[method(NameError, "local_variables")]
fn local_variables(vm: &Vm, exception: Value) -> Vec<Symbol> {
    let first = backtrace_locations(vm, exception).as_array().and_then(|list| list.get(0)?.as_record::<Location>());
    first.and_then(|location| location.code).map(visible_names).unwrap_or_default()
}

#[method(Exception, "set_backtrace", mutates)]
pub(super) fn set_backtrace(vm: &Vm, exception: Value, given: Value) -> Result<Value> {
    backtrace(vm, exception);
    let locations: Option<Vec<Location>> =
        given.as_array().and_then(|list| list.iter().map(|item| item.as_record().map(|location| *location)).collect());
    let lines = match (given.as_array(), locations) {
        (Some(list), _) if list.iter().all(|line| line.as_string().is_some()) => given,
        (_, Some(locations)) => {
            vm.force_field(exception, sym!("@__locations"), given);
            as_lines(vm, &locations)
        }
        _ if given.as_string().is_some() => Array::from_slice(vm, &[given]).into(),
        _ if given.is_nil() => NIL,
        _ => {
            return Err(vm.error(
                Builtin::TypeError,
                "backtrace must be an Array of String or an Array of Thread::Backtrace::Location",
            ));
        }
    };
    vm.force_field(exception, sym!("@__backtrace"), lines);
    Ok(lines)
}

#[method(Thread::Backtrace::Location, "path")]
fn path(vm: &Vm, location: Gc<Location>) -> Option<Str> {
    location.code.map(|_| Str::new(vm, location.file()))
}

#[method(Thread::Backtrace::Location, "lineno")]
fn line(_: &Vm, location: Gc<Location>) -> i32 {
    location.line()
}

#[method(Thread::Backtrace::Location, "label")]
fn label(_: &Vm, location: Gc<Location>) -> String {
    location.label()
}

#[method(Thread::Backtrace::Location, "base_label")]
fn base_label(_: &Vm, location: Gc<Location>) -> String {
    location.base_label()
}

#[method(Thread::Backtrace::Location, "to_s")]
fn to_s(vm: &Vm, location: Gc<Location>) -> String {
    location.text(vm)
}

#[method(Thread::Backtrace::Location, "inspect")]
fn inspect(vm: &mut Vm, location: Gc<Location>) -> Result<Str> {
    vm.inspect(vm.value(location.text(vm)))
}
