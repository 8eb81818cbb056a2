//! Integer: conversions and digits. Its operators are in [`crate::numbers::numeric`].

mod bits;
mod divisors;
mod text;

pub use divisors::common_divisor;

use super::numeric::{huge, to_float};
use boule_vm::{Array, Builtin, Result, Value, Vm, known_class, method, sym};
use dashu_int::ops::BitTest;
use dashu_int::{IBig, Sign};

/// No power or shift makes an Integer longer than this.
pub const MOST_BITS: usize = 1 << 32;

#[method(Integer, "try_convert", singleton)]
pub fn try_convert(vm: &mut Vm, _: Value, value: Value) -> Result<Option<Value>> {
    vm.try_convert(value, "Integer", sym!("to_int"), |value| value.is_integer().then_some(value))
}

#[method(Integer, "to_i", "to_int", intrinsic = ToInteger)]
fn to_i(_: &Vm, integer: Value) -> Value {
    integer
}

#[method(Integer, "to_f", intrinsic = ToFloat)]
fn to_f(vm: &mut Vm, integer: Value) -> Result<f64> {
    to_float(vm, integer)
}

/// Appends the digits of a number below the square of the last of `powers`, which are the radix and its repeated
/// squares. With `pads`, zeros bring them to as many as such a number can have.
fn push_digits(vm: &mut Vm, digits: Array, number: IBig, powers: &[IBig], pads: bool) -> Result<()> {
    let Some((power, lower)) = powers.split_last() else { return digits.push(vm, vm.try_big_integer(&number)?) };
    if let (Ok(mut rest), Ok(radix)) = (u64::try_from(&number), u64::try_from(&powers[0])) {
        let end = digits.len() + if pads { 1 << powers.len() } else { 1 };
        while rest > 0 || digits.len() < end {
            digits.push(vm, vm.integer(rest % radix))?;
            rest /= radix;
        }
        return Ok(());
    }
    if !pads && number < *power {
        return push_digits(vm, digits, number, lower, false);
    }
    let (high, low) = huge::truncated_division(vm, number, power.clone())?;
    vm.poll()?;
    push_digits(vm, digits, low, lower, true)?;
    push_digits(vm, digits, high, lower, pads)
}

#[method(Integer, "digits")]
fn digits(vm: &mut Vm, number: IBig, radix: Option<IBig>) -> Result<Array> {
    let radix = radix.unwrap_or(10.into());
    if radix < IBig::from(2) {
        let message =
            if radix.sign() == Sign::Negative { "negative radix".into() } else { format!("invalid radix {radix}") };
        return Err(vm.error(Builtin::ArgumentError, message));
    }
    if number.sign() == Sign::Negative {
        return Err(vm.error(known_class!(Math::DomainError), "out of domain"));
    }
    if let (Ok(mut rest), Ok(radix)) = (u64::try_from(&number), u64::try_from(&radix)) {
        let digits = Array::with_capacity(vm, rest.checked_ilog(radix).unwrap_or(0) as usize + 1)?;
        while rest > 0 || digits.is_empty() {
            digits.push(vm, vm.value(rest % radix))?;
            rest /= radix;
        }
        return Ok(digits);
    }
    let (digits, mut powers) = (Array::new(vm), vec![radix]);
    while let Some(power) = powers.last().filter(|power| 2 * (power.bit_len() - 1) < number.bit_len()) {
        let square = huge::multiply(vm, power.clone(), power.clone())?;
        powers.push(square);
    }
    push_digits(vm, digits, number, &powers, false).map(|()| digits)
}
