//! Equality and order of Arrays, including those that contain themselves.

use crate::comparable::Comparer;
use crate::protocol::recursion::is_leaf;
use boule_vm::{Array, NIL, Result, Symbol, Value, Vm, method, sym};

/// The first answer that `differ` gives for two elements at one index. There is none either if the same two Arrays
/// are being compared further out, which is only looked for once an element could lead back to them.
#[inline]
fn first_difference<T>(
    vm: &mut Vm,
    name: Symbol,
    [left, right]: [Array; 2],
    mut differ: impl FnMut(&mut Vm, Value, Value) -> Result<Option<T>>,
) -> Result<Option<T>> {
    let mut pairs = left.iter().zip(right.iter());
    while let Some((ours, theirs)) = pairs.next() {
        if !is_leaf(ours) {
            let rest = |vm: &mut Vm| {
                let mut pairs = [(ours, theirs)].into_iter().chain(pairs);
                pairs.find_map(|(ours, theirs)| differ(vm, ours, theirs).transpose()).transpose()
            };
            return Ok(vm.guard_recursion(name, left.into(), right.into(), rest)?.flatten());
        }
        if let Some(answer) = differ(vm, ours, theirs)? {
            return Ok(Some(answer));
        }
    }
    Ok(None)
}

fn all_match(
    vm: &mut Vm,
    name: Symbol,
    [left, right]: [Array; 2],
    matches: impl Fn(&mut Vm, Value, Value) -> Result<bool>,
) -> Result<bool> {
    if left.len() != right.len() || left.starts_with_same_storage(right) {
        return Ok(left.len() == right.len());
    }
    let differ = |vm: &mut Vm, ours, theirs| Ok((!matches(vm, ours, theirs)?).then_some(()));
    Ok(first_difference(vm, name, [left, right], differ)?.is_none() && left.len() == right.len())
}

#[method(Array, "==")]
fn equal(vm: &mut Vm, array: Array, other: Value) -> Result<bool> {
    match other.as_array() {
        Some(other) => all_match(vm, sym!("=="), [array, other], Vm::equal),
        None => Ok(vm.responds_to(other, sym!("to_ary"), false)? && vm.equal(other, array.into())?),
    }
}

#[method(Array, "eql?")]
fn is_eql(vm: &mut Vm, array: Array, other: Value) -> Result<bool> {
    other.as_array().map_or(Ok(false), |other| all_match(vm, sym!("eql?"), [array, other], Vm::keys_match))
}

#[method(Array, "<=>")]
fn compare(vm: &mut Vm, array: Array, other: Value) -> Result<Value> {
    let Some(other) = vm.try_to_array(other)? else { return Ok(NIL) };
    if array == other {
        return Ok(0.into());
    }
    let mut comparer = Comparer::default();
    let answer = first_difference(vm, sym!("<=>"), [array, other], |vm, ours, theirs| {
        Ok(Some(comparer.answer(vm, ours, theirs)?).filter(|&answer| answer != 0.into()))
    })?;
    Ok(answer.unwrap_or_else(|| vm.value(array.len().cmp(&other.len()))))
}
