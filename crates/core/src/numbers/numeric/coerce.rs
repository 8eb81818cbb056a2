//! The coercion protocol: a number asks an operand it does not know to make a pair of one kind.

use super::to_float;
use crate::protocol::order::{comparison_failed, describe_operand};
use boule_vm::{Builtin, NIL, Result, Symbol, Unwind, Value, Vm, method, sym};

/// `right.coerce(left)`, or `None` if there is no such method or, unless `strict`, it returns nil.
pub fn coerced_pair(vm: &mut Vm, left: Value, right: Value, strict: bool) -> Result<Option<[Value; 2]>> {
    let Some(pair) = vm.try_send(right, sym!("coerce"), &[left])?.filter(|pair| strict || !pair.is_nil()) else {
        return Ok(None);
    };
    match pair.as_array().filter(|pair| pair.len() == 2) {
        Some(pair) => Ok(Some([pair.at(0), pair.at(1)])),
        None => Err(vm.error(Builtin::TypeError, "coerce must return [x, y]")),
    }
}

pub fn coercion_failed(vm: &mut Vm, left: Value, right: Value) -> Unwind {
    match describe_operand(vm, right) {
        Ok(right) => vm.error(Builtin::TypeError, format!("{right} can't be coerced into {}", vm.class_name_of(left))),
        Err(unwind) => unwind,
    }
}

#[method(Numeric, "__coerce_with")]
pub fn coerce_with(vm: &mut Vm, left: Value, right: Value) -> Result<[Value; 2]> {
    coerced_pair(vm, left, right, true)?.ok_or_else(|| coercion_failed(vm, left, right))
}

#[method(Numeric, "__coerce_and_send")]
pub fn coerce_and_send(vm: &mut Vm, left: Value, operator: Symbol, right: Value) -> Result<Value> {
    let [left, right] = coerce_with(vm, left, right)?;
    vm.send(left, operator, &[right])
}

/// `left <=> right` after coercion, or nil if they cannot be coerced.
#[method(Numeric, "__coerce_and_compare")]
pub(super) fn coerce_and_compare(vm: &mut Vm, left: Value, right: Value) -> Result<Value> {
    coerced_pair(vm, left, right, false)?.map_or(Ok(NIL), |[left, right]| vm.send(left, sym!("<=>"), &[right]))
}

/// One of `<`, `<=`, `>` and `>=` after coercion.
pub(super) fn coerce_and_relate(vm: &mut Vm, left: Value, operator: Symbol, right: Value) -> Result<Value> {
    let answer =
        coerced_pair(vm, left, right, false)?.map_or(Ok(NIL), |pair| vm.send(pair[0], operator, &pair[1..]))?;
    answer.non_nil().ok_or_else(|| comparison_failed(vm, left, right))
}

/// `value < 0` or `value > 0`, for what `coerce` gave, which need be no number.
#[method(Numeric, "__against_zero")]
fn against_zero(vm: &mut Vm, _: Value, value: Value, operator: Symbol) -> Result<Value> {
    vm.try_send(value, operator, &[0.into()])?.ok_or_else(|| comparison_failed(vm, value, 0.into()))
}

#[method(Numeric, "coerce")]
#[method(Integer, "coerce")]
#[method(Float, "coerce")]
fn coerce(vm: &mut Vm, number: Value, other: Value) -> Result<[Value; 2]> {
    if number.class_id() == other.class_id() {
        return Ok([other, number]);
    }
    let (number, other) = (to_float(vm, number)?, to_float(vm, other)?);
    Ok([vm.float(other), vm.float(number)])
}
