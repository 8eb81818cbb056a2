//! Float: constants, classification, and conversion to Integer and text. Its operators are in [`crate::numbers::numeric`].

use boule_text::number::float::{float_text, with_float_text};
use boule_vm::{Builtin, Encoding, Result, Str, Value, Vm, method, setup};
use dashu_int::IBig;

setup!(define_constants);

fn define_constants(vm: &mut Vm) -> Result<()> {
    let class = vm.class(Builtin::Float);
    let floats = [
        ("INFINITY", f64::INFINITY),
        ("NAN", f64::NAN),
        ("EPSILON", f64::EPSILON),
        ("MAX", f64::MAX),
        ("MIN", f64::MIN_POSITIVE),
    ];
    let integers = [
        ("DIG", f64::DIGITS as i32),
        ("MANT_DIG", f64::MANTISSA_DIGITS as i32),
        ("RADIX", f64::RADIX as i32),
        ("MAX_EXP", f64::MAX_EXP),
        ("MIN_EXP", f64::MIN_EXP),
        ("MAX_10_EXP", f64::MAX_10_EXP),
        ("MIN_10_EXP", f64::MIN_10_EXP),
    ];
    floats.into_iter().for_each(|(name, float)| vm.define_constant(class, name, vm.float(float)));
    integers.into_iter().for_each(|(name, integer)| vm.define_constant(class, name, integer.into()));
    Ok(())
}

/// A finite Float as `mantissa * 2 ** exponent`.
pub fn decompose(float: f64) -> (i64, i32) {
    let (fraction, exponent) = libm::frexp(float);
    (libm::scalbn(fraction, 53) as i64, exponent - 53)
}

/// The whole part of a finite Float.
pub fn exact_integer(float: f64) -> IBig {
    match decompose(float) {
        (mantissa, exponent @ 0..) => IBig::from(mantissa) << exponent as usize,
        _ => (float as i64).into(),
    }
}

#[method(Float, "to_s", "inspect")]
fn to_s(vm: &Vm, float: f64) -> Str {
    with_float_text(float, |text| Str::from_bytes(vm, text.as_bytes(), Encoding::US_ASCII))
}

fn check_finite(vm: &Vm, float: f64) -> Result<f64> {
    if float.is_finite() { Ok(float) } else { Err(vm.error(Builtin::FloatDomainError, float_text(float))) }
}

#[method(Float, "to_i", "to_int", intrinsic = ToInteger)]
#[inline]
pub fn truncate_to_integer(vm: &Vm, float: f64) -> Result<Value> {
    if float.abs() < 4e18 {
        return Ok(Value::small(float as i64));
    }
    Ok(vm.value(exact_integer(check_finite(vm, float)?)))
}

#[method(Float, "__decompose")]
fn mantissa_and_exponent(vm: &Vm, float: f64) -> Result<[i64; 2]> {
    let (mantissa, exponent) = decompose(check_finite(vm, float)?);
    Ok([mantissa, exponent.into()])
}

#[method(Float, "to_f", intrinsic = ToFloat)]
fn to_f(_: &Vm, float: Value) -> Value {
    float
}

#[method(Float, "nan?")]
fn is_nan(_: &Vm, float: f64) -> bool {
    float.is_nan()
}

#[method(Float, "finite?")]
fn is_finite(_: &Vm, float: f64) -> bool {
    float.is_finite()
}

#[method(Float, "infinite?")]
fn infinite_sign(_: &Vm, float: f64) -> Option<i64> {
    float.is_infinite().then(|| float.signum() as i64)
}

#[method(Float, "__is_sign_negative")]
fn is_sign_negative(_: &Vm, float: f64) -> bool {
    float.is_sign_negative() && !float.is_nan()
}

#[method(Float, "next_float")]
fn next_float(_: &Vm, float: f64) -> f64 {
    float.next_up()
}

#[method(Float, "prev_float")]
fn prev_float(_: &Vm, float: f64) -> f64 {
    float.next_down()
}

/// The Float's place among all Floats in order, for sorting and bisecting.
pub fn rank(float: f64) -> i64 {
    float.abs().to_bits() as i64 * if float < 0.0 { -1 } else { 1 }
}

#[method(Float, "__rank")]
fn rank_of(_: &Vm, float: f64) -> i64 {
    rank(float)
}

#[method(Float, "__with_rank", singleton)]
fn with_rank(_: &Vm, _: Value, rank: i64) -> f64 {
    f64::from_bits(rank.unsigned_abs()).copysign(rank as f64)
}
