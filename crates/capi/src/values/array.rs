//! Arrays.

use crate::boundary::enter;
use crate::prelude::*;

#[api]
fn boule_array_length(array: Value) -> usize {
    array.as_array().map_or_else(|| enter(|vm| Err(vm.wrong_type(array, "Array"))), Array::len)
}

/// `RARRAY_CONST_PTR`
#[api]
fn boule_array_elements(array: Value) -> *mut Value {
    array.as_array().map_or_else(|| enter(|vm| Err(vm.wrong_type(array, "Array"))), Array::elements)
}

#[api]
fn rb_ary_ptr_use_start(vm: &Vm, array: Array) -> Result<*mut Value> {
    array.reserve(vm, 0)?;
    vm.note_foreign_write(array.into());
    Ok(array.elements())
}

#[api]
fn rb_ary_ptr_use_end(vm: &Vm, array: Value) {
    vm.note_foreign_write(array);
}

/// `RARRAY_PTR`: C may write there at any time.
#[api]
fn boule_array_writable_elements(vm: &Vm, array: Array) -> Result<*mut Value> {
    crate::memory::rb_gc_writebarrier_unprotect(vm, array.into());
    rb_ary_ptr_use_start(vm, array)
}

/// `RARRAY_ASET`
#[api]
fn boule_array_set(vm: &Vm, array: Array, index: usize, value: Value) -> Result<()> {
    array.set(vm, index, value)
}

#[api]
fn rb_ary_new(vm: &mut Vm) -> Array {
    Array::new(vm)
}

#[api(rb_ary_hidden_new)]
fn rb_ary_new_capa(vm: &mut Vm, capacity: i64) -> Result<Array> {
    let negative = |_| vm.error(Builtin::ArgumentError, "negative array size (or size too big)");
    Array::with_capacity(vm, capacity.try_into().map_err(negative)?)
}

#[api]
fn rb_ary_new_from_values(vm: &mut Vm, Values(values): Values) -> Result<Array> {
    Array::try_from_slice(vm, values)
}

#[api]
fn rb_assoc_new(vm: &mut Vm, first: Value, second: Value) -> Array {
    Array::from_slice(vm, &[first, second])
}

#[api(rb_ary_resurrect)]
fn rb_ary_dup(vm: &mut Vm, array: Array) -> Array {
    array.duplicate(vm)
}

#[api]
fn rb_ary_entry(_: &Vm, array: Array, index: i64) -> Value {
    array.at(index)
}

#[api]
fn rb_ary_store(vm: &Vm, array: Array, index: i64, value: Value) -> Result<()> {
    let len = array.len() as i64;
    let problem = match if index < 0 { index + len } else { index } {
        ..0 => format!("index {index} too small for array; minimum: -{len}"),
        place if place as usize >= Array::MAX_LEN => format!("index {index} too big"),
        place => return vm.check_frozen(array.into()).and_then(|()| array.set(vm, place as usize, value)),
    };
    Err(vm.error(Builtin::IndexError, problem))
}

#[api]
fn rb_ary_push(vm: &Vm, array: Array, value: Value) -> Result<Array> {
    vm.check_frozen(array.into())?;
    array.push(vm, value).map(|()| array)
}

#[api]
unsafe fn rb_ary_cat(vm: &mut Vm, array: Array, start: *const Value, count: i64) -> Result<Array> {
    vm.check_frozen(array.into())?;
    // SAFETY: so many values are there.
    let Values(values) = unsafe { crate::boundary::FromPair::from_pair(vm, count, start) }?;
    array.extend(vm, values).map(|()| array)
}

#[api]
fn rb_ary_pop(vm: &Vm, array: Array) -> Result<Value> {
    vm.check_frozen(array.into()).map(|()| array.pop().unwrap_or(NIL))
}

#[api]
fn rb_ary_resize(vm: &mut Vm, array: Array, len: i64) -> Result<Array> {
    vm.check_frozen(array.into())?;
    let len = usize::try_from(len).ok().filter(|&len| len <= Array::MAX_LEN);
    array.resize(vm, len.ok_or_else(|| vm.error(Builtin::IndexError, "index too big"))?).map(|()| array)
}

#[api]
fn rb_ary_subseq(vm: &mut Vm, array: Array, start: i64, count: i64) -> Value {
    let span = usize::try_from(start).ok().filter(|&start| start <= array.len()).zip(usize::try_from(count).ok());
    vm.value(span.map(|(start, count)| array.slice(vm, start..start + count.min(array.len() - start))))
}

#[api]
unsafe fn rb_mem_clear(start: *mut Value, count: i64) {
    // SAFETY: there is room for so many.
    (0..count).for_each(|index| unsafe { *start.add(index as usize) = NIL });
}

forward! {
    rb_ary_aref(arguments: Args, array: Array) = "Array#[]";
    rb_ary_assoc(array: Array, key) = "Array#assoc";
    rb_ary_clear | rb_ary_free(array: Array) = "Array#clear";
    rb_ary_cmp(array: Array, other) = "Array#<=>";
    rb_ary_concat(array: Array, other) = "Array#concat";
    rb_ary_delete(array: Array, element) = "Array#delete";
    rb_ary_delete_at(array: Array, index: i64) = "Array#delete_at";
    rb_ary_includes(array: Array, element) = "Array#include?";
    rb_ary_join(array: Array, separator) = "Array#join";
    rb_ary_plus(array: Array, other) = "Array#+";
    rb_ary_rassoc(array: Array, value) = "Array#rassoc";
    rb_ary_replace(array: Array, other) = "Array#replace";
    rb_ary_reverse(array: Array) = "Array#reverse!";
    rb_ary_rotate(array: Array, count: i64) = "Array#rotate!";
    rb_ary_shift(array: Array) = "Array#shift";
    rb_ary_to_s(array: Array) = "Array#inspect";
    rb_ary_unshift(array: Array, element) = "Array#unshift";
}
