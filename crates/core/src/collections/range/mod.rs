//! Range. It is three hidden fields, which its Ruby methods read directly.

use crate::collections::array::span_of_range;
use boule_vm::class::{Body, Visibility};
use boule_vm::object::RangeParts;
use boule_vm::{Array, Builtin, Result, Value, Vm, method, setup, sym};

setup!(define_readers);

fn define_readers(vm: &mut Vm) -> Result<()> {
    for (name, field) in [sym!("begin"), sym!("end"), sym!("exclude_end?")].into_iter().zip(RangeParts::field_names()) {
        vm.define_method(vm.class(Builtin::Range), name, Body::Reader(field), Visibility::Public);
    }
    Ok(())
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
