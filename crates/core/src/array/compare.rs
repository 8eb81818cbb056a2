//! Equality and order of Arrays, including those that contain themselves.

use boule_vm::{Array, NIL, Result, Symbol, Value, Vm, method, sym};

/// Runs a comparison of two containers. `None` if the same pair is being compared further out.
fn compare_nested<T>(
    vm: &mut Vm,
    name: Symbol,
    [left, right]: [Array; 2],
    compare: impl FnOnce(&mut Vm) -> Result<T>,
) -> Result<Option<T>> {
    if left.iter().all(crate::hash::is_leaf) {
        return compare(vm).map(Some);
    }
    vm.guard_recursion(name, left.into(), right.into(), compare)
}

fn all_match(
    vm: &mut Vm,
    name: Symbol,
    [left, right]: [Array; 2],
    matches: impl Fn(&mut Vm, Value, Value) -> Result<bool>,
) -> Result<bool> {
    if left == right || left.len() != right.len() {
        return Ok(left == right);
    }
    let answer = compare_nested(vm, name, [left, right], |vm| {
        for (ours, theirs) in left.iter().zip(right.iter()) {
            if !matches(vm, ours, theirs)? {
                return Ok(false);
            }
        }
        Ok(left.len() == right.len())
    });
    Ok(answer?.unwrap_or(true))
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
    let first_difference = compare_nested(vm, sym!("<=>"), [array, other], |vm| {
        for (ours, theirs) in array.iter().zip(other.iter()) {
            let answer = match crate::numeric::compare_numbers(ours, theirs) {
                Some(ordering) => vm.value(ordering),
                None => vm.send(ours, sym!("<=>"), &[theirs])?,
            };
            if answer != 0.into() {
                return Ok(Some(answer));
            }
        }
        Ok(None)
    })?;
    Ok(first_difference.flatten().unwrap_or_else(|| vm.value(array.len().cmp(&other.len()))))
}
