//! Integer: conversions and divisors. Its operators are in [`crate::numeric`].

mod bits;
mod text;

use crate::numeric::{as_double, big};
use boule_vm::{Array, Builtin, FromValue, Result, Value, Vm, method, sym};
use dashu_int::ops::{DivRem, Gcd};
use dashu_int::{IBig, Sign};

/// No power or shift makes an Integer longer than this: the arithmetic would abort if memory ran out.
pub const MOST_BITS: usize = 1 << 32;

/// An argument that must fit 32 bits.
#[derive(Clone, Copy)]
pub struct Int(pub i32);

impl FromValue for Int {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        let long: i64 = vm.convert(value)?;
        i32::try_from(long).map(Self).map_err(|_| {
            let excess = if long < 0 { "small" } else { "big" };
            vm.error(Builtin::RangeError, format!("integer {long} too {excess} to convert to 'int'"))
        })
    }
}

#[method(Integer, "try_convert", singleton)]
pub fn try_convert(vm: &mut Vm, _: Value, value: Value) -> Result<Option<Value>> {
    vm.try_convert(value, "Integer", sym!("to_int"), |value| value.is_integer().then_some(value))
}

#[method(Integer, "to_i", "to_int", intrinsic = ToInteger)]
fn to_i(_: &Vm, integer: Value) -> Value {
    integer
}

#[method(Integer, "to_f", intrinsic = ToFloat)]
fn to_f(_: &Vm, integer: Value) -> Option<f64> {
    as_double(integer)
}

#[method(Integer, "gcd")]
fn gcd(vm: &Vm, integer: Value, other: Value) -> Result<Value> {
    if let (Some(mut left), Some(mut right)) = (integer.as_fixnum(), other.as_fixnum()) {
        while right != 0 {
            (left, right) = (right, left % right);
        }
        return Ok(vm.integer(left.abs()));
    }
    let other = other.as_big_integer().ok_or_else(|| vm.error(Builtin::TypeError, "not an integer"))?;
    Ok(vm.value(IBig::from(big(integer).gcd(other))))
}

#[method(Integer, "digits")]
fn digits(vm: &mut Vm, mut rest: IBig, radix: Option<IBig>) -> Result<Array> {
    let radix = radix.unwrap_or(10.into());
    if radix < IBig::from(2) {
        let message =
            if radix.sign() == Sign::Negative { "negative radix".into() } else { format!("invalid radix {radix}") };
        return Err(vm.error(Builtin::ArgumentError, message));
    }
    if rest.sign() == Sign::Negative {
        return Err(vm.error_of(vm.class_named("Math::DomainError"), "out of domain"));
    }
    let digits = Array::new(vm);
    while digits.is_empty() || !rest.is_zero() {
        let (quotient, digit) = rest.div_rem(&radix);
        digits.push(vm, vm.value(digit))?;
        rest = quotient;
        vm.poll()?;
    }
    Ok(digits)
}
