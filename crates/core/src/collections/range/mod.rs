//! Range. It is three hidden fields, which its Ruby methods read directly.

use crate::collections::array::span_of_range;
use crate::protocol::range::range_parts;
use crate::protocol::recursion::is_leaf;
use boule_vm::class::{Body, Visibility};
use boule_vm::object::RangeParts;
use boule_vm::{Array, Builtin, NIL, Result, Symbol, Value, Vm, method, setup, sym};

setup!(define_readers);

fn define_readers(vm: &mut Vm) -> Result<()> {
    for (name, field) in [sym!("begin"), sym!("end"), sym!("exclude_end?")].into_iter().zip(RangeParts::field_names()) {
        vm.define_method(vm.class(Builtin::Range), name, Body::Reader(field), Visibility::Public);
    }
    Ok(())
}

/// The Range that a value is or stands for, or nil.
#[method(Kernel, "__try_range")]
fn try_range(vm: &mut Vm, _: Value, value: Value) -> Result<Option<Value>> {
    if vm.as_range(value).is_some() {
        return Ok(Some(value));
    }
    Ok(range_parts(vm, value)?.map(|parts| vm.range(parts.begin, parts.end, parts.exclusive)))
}

#[method(Comparable, "__to_range")]
fn to_range(vm: &mut Vm, receiver: Value, value: Value) -> Result<Value> {
    try_range(vm, receiver, value)?.ok_or_else(|| vm.wrong_type(value, "Range"))
}

fn ends_match(
    vm: &mut Vm,
    name: Symbol,
    [left, right]: [Value; 2],
    matches: fn(&mut Vm, Value, Value) -> Result<bool>,
) -> Result<bool> {
    if left == right || !vm.is_a(right, vm.class(Builtin::Range)) {
        return Ok(left == right);
    }
    let uninitialized = RangeParts { begin: NIL, end: NIL, exclusive: false };
    let [ours, theirs] = [left, right].map(|range| vm.as_range(range).unwrap_or(uninitialized));
    let compare = |vm: &mut Vm| {
        Ok(matches(vm, ours.begin, theirs.begin)?
            && matches(vm, ours.end, theirs.end)?
            && ours.exclusive == theirs.exclusive)
    };
    if is_leaf(ours.begin) && is_leaf(ours.end) {
        return compare(vm);
    }
    Ok(vm.guard_recursion(name, left, right, compare)?.unwrap_or(true))
}

#[method(Range, "__ends_equal")]
fn equal(vm: &mut Vm, range: Value, other: Value) -> Result<bool> {
    ends_match(vm, sym!("=="), [range, other], Vm::equal)
}

#[method(Range, "eql?")]
fn is_eql(vm: &mut Vm, range: Value, other: Value) -> Result<bool> {
    ends_match(vm, sym!("eql?"), [range, other], Vm::keys_match)
}

#[method(Range, "initialize", private, mutates)]
fn initialize(vm: &mut Vm, range: Value, begin: Value, end: Value, exclusive: Option<bool>) -> Result<()> {
    if vm.as_range(range).is_some() {
        return Err(vm.error(Builtin::NameError, "'initialize' called twice"));
    }
    vm.check_range_ends(begin, end)?;
    let parts = [begin, end, exclusive.unwrap_or(false).into()];
    RangeParts::field_names().into_iter().zip(parts).for_each(|(field, part)| vm.force_field(range, field, part));
    if vm.class_of(range) == vm.class(Builtin::Range) {
        range.freeze();
    }
    Ok(())
}

/// Whether `each` is still the core library's.
#[method(Range, "__has_core_each")]
fn has_core_each(vm: &Vm, range: Value) -> bool {
    vm.find_method(range, sym!("each")).method.and_then(|each| each.code(vm)).is_some_and(|code| code.unit.is_core)
}

/// The Integers of a range whose ends are small ones.
#[method(Range, "__integers")]
fn integers(vm: &Vm, _: Value, first: i64, end: i64) -> Result<Array> {
    let count = end.saturating_sub(first).max(0) as usize;
    let integers = Array::with_capacity(vm, count)?;
    integers.resize(vm, count)?;
    integers.edit(vm, 0..count)?.iter_mut().zip(first..).for_each(|(slot, integer)| *slot = Value::small(integer));
    Ok(integers)
}

/// `[first index, count]` in a sequence of `len`, or nil if the range starts before it.
#[method(Range, "__span")]
fn span(vm: &mut Vm, range: Value, len: i64) -> Result<Option<[usize; 2]>> {
    let Some(parts) = vm.as_range(range) else { return Ok(None) };
    Ok(span_of_range(vm, parts, len as usize)?.map(Into::into))
}
