//! Reading the answer of `<=>`.

use boule_vm::{Builtin, Result, Unwind, Value, Vm, sym};
use std::cmp::Ordering;

/// How an error names an operand: by itself if it is that simple, else by its class.
pub fn describe_operand(vm: &mut Vm, value: Value) -> Result<String> {
    if value.is_immediate() || value.as_float().is_some() { vm.inspect_text(value) } else { shown_class(vm, value) }
}

/// What the `to_s` of the value's class gives.
pub fn shown_class(vm: &mut Vm, value: Value) -> Result<String> {
    Ok(vm.to_s(vm.real_class_of(value).into())?.text(vm).into_owned())
}

pub fn comparison_failed(vm: &mut Vm, left: Value, right: Value) -> Unwind {
    match describe_operand(vm, right) {
        Ok(right) => {
            vm.error(Builtin::ArgumentError, format!("comparison of {} with {right} failed", vm.class_name_of(left)))
        }
        Err(unwind) => unwind,
    }
}

/// Reads the `answer` that `<=>` or a block gave for `left` and `right`.
#[inline]
pub fn ordering_of(vm: &mut Vm, answer: Value, left: Value, right: Value) -> Result<Ordering> {
    match answer.as_fixnum() {
        Some(small) => Ok(small.cmp(&0)),
        None if answer.is_nil() => Err(comparison_failed(vm, left, right)),
        None if vm.send(answer, sym!(">"), &[0.into()])?.is_truthy() => Ok(Ordering::Greater),
        None if vm.send(answer, sym!("<"), &[0.into()])?.is_truthy() => Ok(Ordering::Less),
        None => Ok(Ordering::Equal),
    }
}
