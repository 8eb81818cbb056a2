//! The arithmetic operators of Integer and Float. Division rounds towards negative infinity.

use super::{Operands, big, coerce_and_send, compare_numbers, huge, zero_division};
use crate::numbers::float::{decompose, truncate_to_integer};
use crate::numbers::integer::common_divisor;
use boule_vm::class::Intrinsic;
use boule_vm::{Builtin, NIL, Result, Value, Vm, method, sym};
use dashu_int::IBig;
use dashu_int::ops::{BitTest, DivRem, UnsignedAbs};

#[inline]
fn small_division(vm: &Vm, dividend: i64, divisor: i64) -> Result<(i64, i64)> {
    let quotient = dividend.checked_div(divisor).ok_or_else(|| zero_division(vm))?;
    let rest = dividend - quotient * divisor;
    Ok(if rest != 0 && (rest < 0) != (divisor < 0) { (quotient - 1, rest + divisor) } else { (quotient, rest) })
}

fn is_negative(integer: Value) -> bool {
    compare_numbers(integer, 0.into()).flatten().is_some_and(std::cmp::Ordering::is_lt)
}

/// What is `wanted` of the floored quotient and remainder of two Integers.
fn big_division(vm: &mut Vm, [dividend, divisor]: [Value; 2], wanted: [bool; 2]) -> Result<[Value; 2]> {
    if huge::word_count(dividend) < huge::word_count(divisor) {
        if dividend == 0.into() || is_negative(dividend) == is_negative(divisor) {
            return Ok([0.into(), dividend]);
        }
        return Ok([(-1).into(), if wanted[1] { add(vm, dividend, divisor)? } else { NIL }]);
    }
    let [dividend, divisor] = huge::operands(vm, [dividend, divisor])?;
    let (quotient, rest) = huge::floored_division(vm, dividend, divisor)?;
    let result = |number, is_wanted| if is_wanted { vm.try_big_integer(&number) } else { Ok(NIL) };
    Ok([result(quotient, wanted[0])?, result(rest, wanted[1])?])
}

fn float_modulo(dividend: f64, divisor: f64) -> f64 {
    let rest = dividend % divisor;
    if rest * divisor < 0.0 { rest + divisor } else { rest }
}

#[method(Integer, "+", intrinsic = Add)]
#[method(Float, "+", intrinsic = Add)]
pub fn add(vm: &mut Vm, left: Value, right: Value) -> Result<Value> {
    Ok(match Operands::checked(vm, left, right)? {
        Operands::Small(left, right) => vm.integer(left + right),
        Operands::Big => {
            huge::operands(vm, [left, right]).and_then(|[left, right]| vm.try_big_integer(&(left + right)))?
        }
        Operands::Float(left, right) => vm.float(left + right),
        Operands::Foreign => coerce_and_send(vm, left, sym!("+"), right)?,
    })
}

#[method(Integer, "-", intrinsic = Sub)]
#[method(Float, "-", intrinsic = Sub)]
fn subtract(vm: &mut Vm, left: Value, right: Value) -> Result<Value> {
    Ok(match Operands::checked(vm, left, right)? {
        Operands::Small(left, right) => vm.integer(left - right),
        Operands::Big => {
            huge::operands(vm, [left, right]).and_then(|[left, right]| vm.try_big_integer(&(left - right)))?
        }
        Operands::Float(left, right) => vm.float(left - right),
        Operands::Foreign => coerce_and_send(vm, left, sym!("-"), right)?,
    })
}

#[method(Integer, "*", intrinsic = Mul)]
#[method(Float, "*", intrinsic = Mul)]
fn multiply(vm: &mut Vm, left: Value, right: Value) -> Result<Value> {
    Ok(match Operands::checked(vm, left, right)? {
        Operands::Small(left, right) => vm.integer(i128::from(left) * i128::from(right)),
        Operands::Big => {
            let [left, right] = huge::operands(vm, [left, right])?;
            let product = huge::multiply(vm, left, right)?;
            vm.try_big_integer(&product)?
        }
        Operands::Float(left, right) => vm.float(left * right),
        Operands::Foreign => coerce_and_send(vm, left, sym!("*"), right)?,
    })
}

#[method(Integer, "/", intrinsic = Div)]
#[method(Float, "/", intrinsic = Div)]
fn divide(vm: &mut Vm, left: Value, right: Value) -> Result<Value> {
    Ok(match Operands::checked(vm, left, right)? {
        Operands::Small(left, right) => vm.integer(small_division(vm, left, right)?.0),
        Operands::Big => big_division(vm, [left, right], [true, false])?[0],
        Operands::Float(left, right) => vm.float(left / right),
        Operands::Foreign => coerce_and_send(vm, left, sym!("/"), right)?,
    })
}

#[method(Integer, "%", "modulo", intrinsic = Mod)]
#[method(Float, "%", "modulo", intrinsic = Mod)]
fn modulo(vm: &mut Vm, left: Value, right: Value) -> Result<Value> {
    Ok(match Operands::checked(vm, left, right)? {
        Operands::Small(left, right) => Value::small(small_division(vm, left, right)?.1),
        Operands::Big => big_division(vm, [left, right], [false, true])?[1],
        Operands::Float(_, 0.0) => return Err(zero_division(vm)),
        Operands::Float(left, right) => vm.float(float_modulo(left, right)),
        Operands::Foreign => coerce_and_send(vm, left, sym!("%"), right)?,
    })
}

#[method(Integer, "div")]
fn floored_quotient(vm: &mut Vm, left: Value, right: Value) -> Result<Value> {
    match Operands::of(left, right) {
        Operands::Small(..) | Operands::Big => divide(vm, left, right),
        Operands::Float(_, 0.0) => Err(zero_division(vm)),
        Operands::Float(left, right) => truncate_to_integer(vm, (left / right).floor()),
        Operands::Foreign => coerce_and_send(vm, left, sym!("div"), right),
    }
}

#[method(Integer, "divmod")]
#[method(Float, "divmod")]
fn divmod(vm: &mut Vm, left: Value, right: Value) -> Result<Value> {
    Ok(match Operands::checked(vm, left, right)? {
        Operands::Small(left, right) => vm.value(<[i64; 2]>::from(small_division(vm, left, right)?)),
        Operands::Big => big_division(vm, [left, right], [true; 2]).map(|both| vm.value(both))?,
        Operands::Float(_, 0.0) => return Err(zero_division(vm)),
        Operands::Float(left, right) => {
            let (truncated, floored) = (left % right, float_modulo(left, right));
            let quotient = if left.is_infinite() { left / right } else { ((left - truncated) / right).round() };
            let borrow = if truncated * right < 0.0 { 1.0 } else { 0.0 };
            vm.value([truncate_to_integer(vm, quotient - borrow)?, vm.float(floored)])
        }
        Operands::Foreign => coerce_and_send(vm, left, sym!("divmod"), right)?,
    })
}

#[method(Integer, "remainder")]
fn remainder(vm: &mut Vm, left: Value, right: Value) -> Result<Value> {
    match Operands::of(left, right) {
        Operands::Small(left, right) => left.checked_rem(right).map(Value::small).ok_or_else(|| zero_division(vm)),
        Operands::Big if huge::word_count(left) < huge::word_count(right) => Ok(left),
        Operands::Big => {
            let [left, right] = huge::operands(vm, [left, right])?;
            let (_, rest) = huge::truncated_division(vm, left, right)?;
            vm.try_big_integer(&rest)
        }
        _ => vm.send(left, sym!("__remainder"), &[right]),
    }
}

/// The Float nearest to a quotient whose terms may each be too large for one.
fn big_quotient(dividend: IBig, divisor: IBig) -> f64 {
    if dividend.is_zero() || divisor.is_zero() {
        return dividend.signum().to_f64().value() / divisor.signum().to_f64().value();
    }
    let sign = if dividend.sign() == divisor.sign() { 1.0 } else { -1.0 };
    let (dividend, divisor) = (dividend.unsigned_abs(), divisor.unsigned_abs());
    let shift = 66 + divisor.bit_len() as i64 - dividend.bit_len() as i64;
    let (quotient, rest) = (dividend << shift.max(0) as usize).div_rem(divisor << (-shift).max(0) as usize);
    // The lowest bit stands for the remainder, so that an inexact quotient is never taken for a tie.
    let sticky = u128::try_from(quotient).unwrap_or_default() | u128::from(!rest.is_zero());
    sign * libm::scalbn(sticky as f64, -shift.clamp(-5000, 5000) as i32)
}

/// As in CRuby, a fraction whose lowest terms have a short divisor is divided as two Floats, and so rounded twice.
pub(super) fn integer_quotient(vm: &mut Vm, dividend: IBig, divisor: IBig) -> Result<f64> {
    if divisor.is_zero() {
        return Ok(big_quotient(dividend, divisor));
    }
    let common = common_divisor(vm, dividend.clone(), divisor.clone())?;
    let dividend = huge::truncated_division(vm, dividend, common.clone())?.0;
    let divisor = huge::truncated_division(vm, divisor, common)?.0;
    let [dividend_bits, divisor_bits] = [&dividend, &divisor].map(|term| term.unsigned_abs().bit_len());
    let is_short = divisor_bits <= 53 || divisor_bits <= 62 && dividend_bits > 62;
    Ok(match dividend.to_f64().value() {
        rounded if is_short && rounded.is_finite() => rounded / divisor.to_f64().value(),
        _ => big_quotient(dividend, divisor),
    })
}

#[method(Integer, "fdiv")]
fn float_quotient(vm: &mut Vm, left: Value, right: Value) -> Result<Value> {
    Ok(match Operands::of(left, right) {
        Operands::Small(left, right) if left.abs().max(right.abs()) < 1 << 53 => vm.float(left as f64 / right as f64),
        Operands::Small(..) | Operands::Big => {
            let [left, right] = huge::operands(vm, [left, right])?;
            integer_quotient(vm, left, right).map(|quotient| vm.float(quotient))?
        }
        Operands::Float(overflowed, right) if overflowed.is_infinite() && right.is_finite() => {
            let (mantissa, exponent) = decompose(right);
            let (up, down) = ((-exponent).max(0) as usize, exponent.max(0) as usize);
            vm.float(big_quotient(big(left) << up, IBig::from(mantissa) << down))
        }
        Operands::Float(left, right) => vm.float(left / right),
        Operands::Foreign => {
            let quotient = coerce_and_send(vm, left, sym!("fdiv"), right)?;
            vm.convert::<f64>(quotient).map(|quotient| vm.float(quotient))?
        }
    })
}

#[method(Float, "quo", "fdiv")]
fn quo(vm: &mut Vm, left: Value, right: Value) -> Result<Value> {
    if vm.find_method(left, sym!("/")).intrinsic() == Intrinsic::Div {
        return divide(vm, left, right);
    }
    // `/` may have become another name for this method.
    let quotient = vm.guard_recursion(sym!("quo"), left, right, |vm| vm.send(left, sym!("/"), &[right]))?;
    let Some(quotient) = quotient else {
        let message = format!("{} / {}", vm.inspect_text(left)?, vm.inspect_text(right)?);
        return Err(vm.name_error(Builtin::NameError, message, sym!("/"), left));
    };
    Ok(quotient)
}

#[method(Integer, "-@", intrinsic = Negate)]
fn negate_integer(vm: &Vm, integer: Value) -> Result<Value> {
    match integer.as_fixnum() {
        Some(small) => Ok(vm.integer(-small)),
        None => huge::operands(vm, [integer]).and_then(|[number]| vm.try_big_integer(&-number)),
    }
}

#[method(Float, "-@", intrinsic = Negate)]
fn negate_float(_: &Vm, float: f64) -> f64 {
    -float
}

#[method(Integer, "abs", "magnitude", intrinsic = Abs)]
fn integer_abs(vm: &Vm, integer: Value) -> Result<Value> {
    if is_negative(integer) { negate_integer(vm, integer) } else { Ok(integer) }
}

#[method(Float, "abs", "magnitude", intrinsic = Abs)]
fn float_abs(_: &Vm, float: f64) -> f64 {
    float.abs()
}

#[method(Integer, "succ", "next", intrinsic = Succ)]
fn succ(vm: &mut Vm, integer: Value) -> Result<Value> {
    add(vm, integer, 1.into())
}

#[method(Integer, "pred", intrinsic = Pred)]
fn pred(vm: &mut Vm, integer: Value) -> Result<Value> {
    subtract(vm, integer, 1.into())
}
