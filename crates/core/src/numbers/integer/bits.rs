//! Integers as endless strings of bits in two's complement.

use super::MOST_BITS;
use crate::numbers::numeric::{big, coerce_with, coercion_failed, huge};
use crate::protocol::range::range_parts;
use boule_vm::{Builtin, Result, Symbol, Value, Vm, method, sym};
use dashu_int::{IBig, Sign, UBig};

/// 64 of an Integer's bits, found without copying the rest.
fn word_at(integer: Value, index: usize) -> u64 {
    let of_big = |sign, words: &[u64]| {
        let word = words.get(index).copied().unwrap_or(0);
        let takes_carry = || words.iter().take(index).all(|&lower| lower == 0);
        if sign == Sign::Negative { (!word).wrapping_add(takes_carry().into()) } else { word }
    };
    match integer.as_fixnum() {
        Some(small) => (if index == 0 { small } else { small >> 63 }) as u64,
        None => integer.with_big_digits(of_big).unwrap_or(0),
    }
}

fn magnitude_bits(words: &[u64]) -> usize {
    64 * words.len() - words[words.len() - 1].leading_zeros() as usize
}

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
        _ if right.is_integer() => {
            let [left, right] = huge::operands(vm, [left, right])?;
            vm.try_big_integer(&large(left, right))
        }
        _ => {
            let [ours, theirs] = coerce_with(vm, left, right)?;
            let answer = vm.guard_recursion(operator, ours, theirs, |vm| vm.try_send(ours, operator, &[theirs]))?;
            answer.flatten().ok_or_else(|| coercion_failed(vm, left, right))
        }
    }
}

#[method(Integer, "&", intrinsic = BitAnd)]
fn and(vm: &mut Vm, left: Value, right: Value) -> Result<Value> {
    if let Some(mask @ 0..) = left.as_fixnum().or(right.as_fixnum()).filter(|_| right.is_integer()) {
        return Ok(Value::small(mask & (word_at(left, 0) & word_at(right, 0)) as i64));
    }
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
fn not(vm: &Vm, integer: Value) -> Result<Value> {
    match integer.as_fixnum() {
        Some(small) => Ok(Value::small(!small)),
        None => huge::operands(vm, [integer]).and_then(|[number]| vm.try_big_integer(&!number)),
    }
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
        (None, 0) => Ok(integer),
        (None, ..0) => shift_big_right(vm, integer, leftwards.unsigned_abs() as usize),
        _ if leftwards as usize >= MOST_BITS => Err(vm.error(Builtin::RangeError, "shift width too big")),
        _ => {
            vm.check_native_room(20 * huge::word_count(integer) + leftwards as usize / 7)?;
            vm.try_big_integer(&(big(integer) << leftwards as usize))
        }
    }
}

/// It copies only the words that are left.
fn shift_big_right(vm: &Vm, integer: Value, count: usize) -> Result<Value> {
    vm.check_native_room(20 * huge::word_count(integer).saturating_sub(count / 64))?;
    let rest = |sign, words: &[u64]| {
        let (lost, kept) = words.split_at(words.len().min(count / 64));
        let rounds_down = sign == Sign::Negative && lost.iter().any(|&word| word != 0);
        (IBig::from_parts(sign, UBig::from_words(kept)) - u8::from(rounds_down)) >> (count % 64)
    };
    vm.try_big_integer(&integer.with_big_digits(rest).unwrap_or_default())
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

#[method(Integer, "[]", "__bits", intrinsic = BitAt)]
fn bit_at(vm: &mut Vm, integer: Value, position: Value, width: Option<Value>) -> Result<Value> {
    if let (Some(position @ 0..), Some(width @ 0..62)) = (position.as_fixnum(), width.and_then(Value::as_fixnum)) {
        let [low, high] = [0, 1].map(|step| u128::from(word_at(integer, position as usize / 64 + step)));
        return Ok(Value::small(((high << 64 | low) >> (position % 64)) as i64 & ((1 << width) - 1)));
    }
    if let Some(width) = width {
        return vm.send(integer, sym!("__bit_field"), &[position, width]);
    }
    if let Some(range) = range_parts(vm, position)? {
        return vm.send(integer, sym!("__bit_range"), &[range.begin, range.end, range.exclusive.into()]);
    }
    let position = bit_count(vm, position)?;
    Ok(i32::from(position >= 0 && word_at(integer, position as usize / 64) >> (position % 64) & 1 == 1).into())
}

#[method(Integer, "odd?", intrinsic = IsOdd)]
fn is_odd(_: &Vm, integer: Value) -> bool {
    word_at(integer, 0) & 1 == 1
}

#[method(Integer, "even?", intrinsic = IsEven)]
fn is_even(vm: &Vm, integer: Value) -> bool {
    !is_odd(vm, integer)
}

#[method(Integer, "bit_length")]
fn bit_length(_: &Vm, integer: Value) -> Option<usize> {
    let of_small = |small: i64| 64 - (small ^ small >> 63).leading_zeros() as usize;
    integer.as_fixnum().map(of_small).or_else(|| {
        integer.with_big_digits(|sign, words| {
            let (lower, top) = (&words[..words.len() - 1], words[words.len() - 1]);
            let is_least = sign == Sign::Negative && top.is_power_of_two() && lower.iter().all(|&word| word == 0);
            magnitude_bits(words) - usize::from(is_least)
        })
    })
}

#[method(Integer, "size")]
fn size(_: &Vm, integer: Value) -> usize {
    integer.with_big_digits(|_, words| magnitude_bits(words).div_ceil(8)).unwrap_or(8)
}
