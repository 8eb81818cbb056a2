//! Array. The methods that yield are in the Ruby files beside this one.
//!
//! Any callback can resize the receiver, so arguments are converted before its length is read.

mod combine;
mod compare;
mod edit;
mod index;
mod search;
mod sets;
mod shuffle;
mod sort;
mod sum;
mod text;

pub use index::span_of_range;

use boule_vm::{Array, Builtin, Class, NIL, Rest, Result, Value, Vm, method, sym};

fn checked_length(vm: &Vm, length: i64) -> Result<usize> {
    match usize::try_from(length) {
        Ok(length @ ..=Array::MAX_LEN) => Ok(length),
        Ok(_) => Err(vm.error(Builtin::ArgumentError, "array size too big")),
        Err(_) => Err(vm.error(Builtin::ArgumentError, "negative array size")),
    }
}

#[method(Array, "[]", singleton)]
fn from_elements(vm: &Vm, class: Class, elements: Rest<'_>) -> Result<Array> {
    let array = Array::with_class(vm, class);
    array.extend(vm, &elements)?;
    Ok(array)
}

#[method(Array, "try_convert", singleton)]
fn try_convert(vm: &mut Vm, _: Value, value: Value) -> Result<Option<Array>> {
    vm.try_to_array(value)
}

/// An empty Array with room for as many elements as this one has.
#[method(Array, "__empty_like")]
fn empty_like(vm: &Vm, array: Array) -> Result<Array> {
    Array::with_capacity(vm, array.len())
}

#[method(Array, "__copy")]
fn copy(vm: &Vm, array: Array) -> Array {
    array.duplicate(vm)
}

/// A copy that is about to be changed, so that sharing would only cost the original its buffer.
pub fn working_copy(vm: &Vm, array: Array) -> Result<Array> {
    Array::try_from_slice(vm, array.as_slice(vm))
}

/// `dup` in one step, for an Array that has no instance variables and copies as all Arrays do.
pub fn duplicate_if_plain(vm: &Vm, original: Value) -> Option<Array> {
    let array = original.as_array().filter(|_| original.class_id() == Builtin::Array as u32)?;
    let is_native = |name| vm.find_method(original, name).native().is_some();
    let is_plain =
        !vm.may_have_fields(original) && is_native(sym!("initialize_dup")) && is_native(sym!("initialize_copy"));
    is_plain.then(|| copy(vm, array))
}

/// All of `initialize` but the yielding. It answers how many elements the block is to make.
#[method(Array, "__prepare", mutates)]
fn prepare(vm: &mut Vm, array: Array, size: Value, filler: Value, has_filler: bool, has_block: bool) -> Result<usize> {
    if !has_filler
        && !size.is_fixnum()
        && let Some(source) = vm.try_to_array(size)?
    {
        return edit::replace(vm, array, source).map(|_| 0);
    }
    let length = vm.convert(size)?;
    let length = checked_length(vm, length)?;
    if has_block && has_filler {
        vm.warn("block supersedes default value argument")?;
    }
    array.truncate(0);
    array.reserve(vm, length)?;
    if has_block {
        return Ok(length);
    }
    array.resize(vm, length)?;
    if filler != NIL {
        array.edit(vm, 0..length)?.fill(filler);
    }
    Ok(0)
}

#[method(Array, "length", "size", "__size", intrinsic = ArrayLength)]
fn length(_: &Vm, array: Array) -> Value {
    Value::small(array.len() as i64)
}

#[method(Array, "empty?", intrinsic = ArrayIsEmpty)]
fn is_empty(_: &Vm, array: Array) -> bool {
    array.is_empty()
}

#[method(Array, "to_ary", "deconstruct")]
fn to_ary(_: &Vm, array: Array) -> Array {
    array
}

#[method(Array, "to_a")]
fn to_a(vm: &Vm, array: Array) -> Array {
    if vm.real_class_of(array.into()) == vm.class(Builtin::Array) { array } else { copy(vm, array) }
}

#[method(Array, "freeze", intrinsic = Freeze)]
#[method(Hash, "freeze", intrinsic = Freeze)]
fn freeze(_: &Vm, collection: Value) -> Value {
    collection.freeze();
    collection
}
