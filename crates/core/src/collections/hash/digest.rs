//! `hash` for containers.

use crate::collections::structure;
use crate::protocol::recursion::is_leaf;
use boule_vm::call::HashStep;
use boule_vm::{Builtin, Result, Value, Vm, method, sym};

#[inline]
fn mix(state: u64, next: u64) -> u64 {
    let product = u128::from(state.rotate_left(23) ^ next) * 0xd6e8_feb8_6659_fd93;
    (product >> 64) as u64 ^ product as u64
}

#[inline]
fn element_digest(vm: &mut Vm, element: Value) -> Result<u64> {
    let is_container = !is_leaf(element)
        && vm.find_method(element, sym!("hash")).native().is_some_and(|native| native.names.contains(&"__digest"));
    if is_container { container_digest(vm, element) } else { vm.hash_key(element) }
}

fn sequence_digest(vm: &mut Vm, start: u64, elements: impl IntoIterator<Item = Value>) -> Result<u64> {
    elements.into_iter().try_fold(start, |state, element| Ok(mix(state, element_digest(vm, element)?)))
}

fn contents_digest(vm: &mut Vm, container: Value) -> Result<u64> {
    if let Some(array) = container.as_array() {
        return sequence_digest(vm, Builtin::Array as u64, array.iter());
    }
    if let Some(hash) = container.as_hash() {
        let mut entries = hash.iter().map(|entry| sequence_digest(vm, 1, <[Value; 2]>::from(entry)));
        return entries.try_fold(Builtin::Hash as u64, |sum, entry| Ok(sum.wrapping_add(entry?)));
    }
    let (class, values) = (vm.real_class_of(container), structure::values(vm, container)?);
    sequence_digest(vm, class.id.into(), values.iter())
}

/// In the form that [`Vm::hash_key`] gives.
fn container_digest(vm: &mut Vm, container: Value) -> Result<u64> {
    Ok(vm.hash_within(container, HashStep::ReadingContents, |vm| contents_digest(vm, container))? | 1)
}

#[method(Array, "hash", "__digest")]
#[method(Hash, "hash", "__digest")]
#[method(Struct, "hash", "__digest")]
#[method(Data, "hash", "__digest")]
fn hash(vm: &mut Vm, container: Value) -> Result<Value> {
    Ok(Value::small(container_digest(vm, container)? as i64 >> 1))
}
