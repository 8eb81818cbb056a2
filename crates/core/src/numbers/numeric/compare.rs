//! Comparing Integers and Floats, exactly even when they are mixed.

use super::coerce::{coerce_and_compare, coerce_and_relate};
use super::huge::word_count;
use super::{MOST_FLOAT_WORDS, as_double, big};
use crate::numbers::float::exact_integer;
use crate::protocol::order::ordering_of;
use boule_vm::{Result, Symbol, Value, Vm, method, sym};
use dashu_int::Sign;
use std::cmp::Ordering;

/// For two Integers that are not both fixnums.
fn compare_big(left: Value, right: Value) -> Ordering {
    let side = |sign| if sign == Sign::Negative { Ordering::Less } else { Ordering::Greater };
    let with_right = |sign, ours: &[u64]| {
        let by_size = right.with_big_digits(|other_sign, theirs| {
            let by_words = || ours.len().cmp(&theirs.len()).then_with(|| ours.iter().rev().cmp(theirs.iter().rev()));
            if sign == other_sign { by_words() } else { Ordering::Greater }
        });
        let by_size = by_size.unwrap_or(Ordering::Greater);
        if sign == Sign::Negative { by_size.reverse() } else { by_size }
    };
    let ordering = if left == right { Some(Ordering::Equal) } else { left.with_big_digits(with_right) };
    ordering.or_else(|| right.with_big_digits(|sign, _| side(sign).reverse())).unwrap_or(Ordering::Equal)
}

fn compare_with_float(integer: Value, float: f64) -> Option<Ordering> {
    match integer.as_fixnum() {
        Some(small) if small.abs() < 1 << 53 => (small as f64).partial_cmp(&float),
        _ if !float.is_finite() => 0.0.partial_cmp(&float),
        _ if word_count(integer) > MOST_FLOAT_WORDS => Some(compare_big(integer, 0.into())),
        _ => Some(big(integer).cmp(&exact_integer(float)).then(0.0.partial_cmp(&float.fract())?)),
    }
}

/// `None` unless both are Integers or Floats, and `Some(None)` if one is NaN.
#[inline(always)]
pub fn compare_numbers(left: Value, right: Value) -> Option<Option<Ordering>> {
    match (left.as_fixnum(), right.as_fixnum()) {
        (Some(left), Some(right)) => Some(Some(left.cmp(&right))),
        _ => compare_other_numbers(left, right),
    }
}

fn compare_other_numbers(left: Value, right: Value) -> Option<Option<Ordering>> {
    match (left.as_float(), right.as_float()) {
        (Some(left), Some(right)) => Some(left.partial_cmp(&right)),
        (None, Some(right)) => left.is_integer().then(|| compare_with_float(left, right)),
        (Some(left), None) => right.is_integer().then(|| compare_with_float(right, left).map(Ordering::reverse)),
        (None, None) => (left.is_integer() && right.is_integer()).then(|| Some(compare_big(left, right))),
    }
}

#[inline]
fn relate(vm: &mut Vm, left: Value, operator: Symbol, right: Value, holds: fn(Ordering) -> bool) -> Result<Value> {
    match compare_numbers(left, right) {
        Some(ordering) => Ok(ordering.is_some_and(holds).into()),
        None => coerce_and_relate(vm, left, operator, right),
    }
}

#[method(Integer, "<", intrinsic = Less)]
#[method(Float, "<", intrinsic = Less)]
fn less(vm: &mut Vm, left: Value, right: Value) -> Result<Value> {
    relate(vm, left, sym!("<"), right, Ordering::is_lt)
}

#[method(Integer, "<=", intrinsic = LessEqual)]
#[method(Float, "<=", intrinsic = LessEqual)]
fn less_or_equal(vm: &mut Vm, left: Value, right: Value) -> Result<Value> {
    relate(vm, left, sym!("<="), right, Ordering::is_le)
}

#[method(Integer, ">", intrinsic = Greater)]
#[method(Float, ">", intrinsic = Greater)]
fn greater(vm: &mut Vm, left: Value, right: Value) -> Result<Value> {
    relate(vm, left, sym!(">"), right, Ordering::is_gt)
}

#[method(Integer, ">=", intrinsic = GreaterEqual)]
#[method(Float, ">=", intrinsic = GreaterEqual)]
fn greater_or_equal(vm: &mut Vm, left: Value, right: Value) -> Result<Value> {
    relate(vm, left, sym!(">="), right, Ordering::is_ge)
}

#[method(Integer, "==", "===", intrinsic = NumberEqual)]
#[method(Float, "==", "===", intrinsic = NumberEqual)]
fn equal(vm: &mut Vm, left: Value, right: Value) -> Result<bool> {
    match compare_numbers(left, right) {
        Some(ordering) => Ok(ordering == Some(Ordering::Equal)),
        None => Ok(vm.send(right, sym!("=="), &[left])?.is_truthy()),
    }
}

#[method(Integer, "<=>")]
#[method(Float, "<=>")]
#[inline]
fn compare(vm: &mut Vm, left: Value, right: Value) -> Result<Value> {
    match compare_numbers(left, right) {
        Some(ordering) => Ok(vm.value(ordering)),
        None => compare_with_other(vm, left, right),
    }
}

#[inline(never)]
fn compare_with_other(vm: &mut Vm, left: Value, right: Value) -> Result<Value> {
    if let Some(infinity) = left.as_float().filter(|float| float.is_infinite())
        && let Some(answer) = vm.try_send(right, sym!("infinite?"), &[])?
    {
        let ours = infinity.signum() as i64;
        let theirs = if answer.is_truthy() { ordering_of(vm, answer, left, right)? as i64 } else { 0 };
        return Ok(vm.value(ours.cmp(&theirs)));
    }
    coerce_and_compare(vm, left, right)
}

#[method(Numeric, "eql?")]
#[method(Float, "eql?")]
fn is_eql(vm: &mut Vm, left: Value, right: Value) -> Result<bool> {
    Ok(vm.real_class_of(left) == vm.real_class_of(right)
        && compare_numbers(left, right)
            .map_or_else(|| vm.equal(left, right), |order| Ok(order == Some(Ordering::Equal)))?)
}

#[method(Integer, "hash")]
#[method(Float, "hash")]
fn hash(vm: &mut Vm, number: Value) -> Result<i64> {
    Ok(vm.hash_key(number)? as i64 >> 1)
}

#[method(Integer, "zero?", intrinsic = IsZero)]
#[method(Float, "zero?", intrinsic = IsZero)]
fn is_zero(_: &Vm, number: Value) -> bool {
    as_double(number) == Some(0.0)
}
