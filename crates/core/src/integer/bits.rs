//! Integers as endless strings of bits in two's complement.

use super::MOST_BITS;
use crate::numeric::{big, coerce_with, coercion_failed};
use boule_vm::{Builtin, Result, Symbol, Value, Vm, method, sym};
use dashu_int::ops::{BitTest, UnsignedAbs};
use dashu_int::{IBig, Sign};

#[inline]
fn combine(
    vm: &mut Vm,
    [left, right]: [Value; 2],
    operator: Symbol,
    small: fn(i64, i64) -> i64,
    large: fn(IBig, IBig) -> IBig,
) -> Result<Value> {
    match (left.as_fixnum(), right.as_fixnum()) {
        (Some(left), Some(right)) => Ok(Value::small(small(left, right))),
        _ if right.is_integer() => Ok(vm.value(large(big(left), big(right)))),
        _ => {
            let [ours, theirs] = coerce_with(vm, left, right)?;
            let answer = vm.guard_recursion(operator, ours, theirs, |vm| vm.try_send(ours, operator, &[theirs]))?;
            answer.flatten().ok_or_else(|| coercion_failed(vm, left, right))
        }
    }
}

#[method(Integer, "&", intrinsic = BitAnd)]
fn and(vm: &mut Vm, left: Value, right: Value) -> Result<Value> {
    combine(vm, [left, right], sym!("&"), |left, right| left & right, |left, right| left & right)
}

#[method(Integer, "|", intrinsic = BitOr)]
fn or(vm: &mut Vm, left: Value, right: Value) -> Result<Value> {
    combine(vm, [left, right], sym!("|"), |left, right| left | right, |left, right| left | right)
}

#[method(Integer, "^", intrinsic = BitXor)]
fn xor(vm: &mut Vm, left: Value, right: Value) -> Result<Value> {
    combine(vm, [left, right], sym!("^"), |left, right| left ^ right, |left, right| left ^ right)
}

#[method(Integer, "~", intrinsic = BitNot)]
fn not(vm: &Vm, integer: Value) -> Value {
    integer.as_fixnum().map_or_else(|| vm.value(!big(integer)), |small| Value::small(!small))
}

/// A bit count by `to_int`. One beyond 63 bits is as good as endless.
#[inline]
fn bit_count(vm: &mut Vm, count: Value) -> Result<i64> {
    if let Some(small) = count.as_fixnum() {
        return Ok(small);
    }
    let count: IBig = vm.convert(count)?;
    Ok(i64::try_from(&count).unwrap_or(if count.sign() == Sign::Negative { i64::MIN } else { i64::MAX }).max(-i64::MAX))
}

#[inline]
fn shift(vm: &Vm, integer: Value, leftwards: i64) -> Result<Value> {
    match (integer.as_fixnum(), leftwards) {
        (Some(0), _) => Ok(integer),
        (Some(small), ..=0) => Ok(Value::small(small >> (-leftwards).min(63))),
        (Some(small), 1..64) => Ok(vm.integer(i128::from(small) << leftwards)),
        (None, ..=0) => Ok(vm.value(big(integer) >> (-leftwards).min(2 * MOST_BITS as i64) as usize)),
        _ if leftwards as usize >= MOST_BITS => Err(vm.error(Builtin::RangeError, "shift width too big")),
        _ => Ok(vm.value(big(integer) << leftwards as usize)),
    }
}

#[method(Integer, "<<", intrinsic = ShiftLeft)]
fn shift_left(vm: &mut Vm, integer: Value, count: Value) -> Result<Value> {
    let count = bit_count(vm, count)?;
    shift(vm, integer, count)
}

#[method(Integer, ">>", intrinsic = ShiftRight)]
fn shift_right(vm: &mut Vm, integer: Value, count: Value) -> Result<Value> {
    let count = bit_count(vm, count)?;
    shift(vm, integer, -count)
}

#[method(Integer, "[]", intrinsic = BitAt)]
fn bit_at(vm: &mut Vm, integer: Value, position: Value, width: Option<Value>) -> Result<Value> {
    if let Some(width) = width {
        return vm.send(integer, sym!("__bit_field"), &[position, width]);
    }
    if vm.as_range(position).is_some() {
        return vm.send(integer, sym!("__bit_range"), &[position]);
    }
    let position = bit_count(vm, position)?;
    Ok(i32::from(position >= 0 && is_odd(vm, shift(vm, integer, -position)?)).into())
}

#[method(Integer, "odd?", intrinsic = IsOdd)]
fn is_odd(_: &Vm, integer: Value) -> bool {
    integer.as_fixnum().map_or_else(|| big(integer).unsigned_abs().bit(0), |small| small & 1 == 1)
}

#[method(Integer, "even?", intrinsic = IsEven)]
fn is_even(vm: &Vm, integer: Value) -> bool {
    !is_odd(vm, integer)
}

#[method(Integer, "bit_length")]
fn bit_length(_: &Vm, integer: IBig) -> usize {
    if integer.sign() == Sign::Negative { !integer } else { integer }.unsigned_abs().bit_len()
}

#[method(Integer, "size")]
fn size(_: &Vm, integer: IBig) -> usize {
    integer.unsigned_abs().bit_len().div_ceil(8).max(8)
}
