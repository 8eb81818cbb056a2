//! `%f`, `%e`, `%g` and `%a`.

use super::{Field, Number};
use crate::numbers::numeric::huge;
use boule_text::number::float::{fixed, general, hexadecimal, scientific};
use boule_vm::{Builtin, NIL, Result, Value, Vm, sym};
use dashu_int::ops::UnsignedAbs;
use dashu_int::{IBig, UBig};

/// `%f` of an Integer or a Rational, which loses no digits.
fn exact(vm: &mut Vm, field: &Field, value: Value) -> Result<Number> {
    let mut part = |name| vm.send(value, name, &[]).and_then(|part| vm.convert::<IBig>(part));
    let (numerator, denominator) = (part(sym!("numerator"))?, part(sym!("denominator"))?.unsigned_abs().max(UBig::ONE));
    let (prefix, precision) = (field.sign(numerator < IBig::ZERO).into(), field.precision.unwrap_or(6));
    let computed = if denominator.is_one() { 0 } else { precision };
    let unit = huge::power(vm, 10.into(), computed, 4 * computed)?;
    let scaled = huge::multiply(vm, numerator.unsigned_abs().into(), unit)? + (&denominator >> 1);
    let (scaled, _) = huge::truncated_division(vm, scaled, denominator.into())?;
    let scaled = huge::digits_text(vm, scaled.unsigned_abs(), 10)?;
    let mut digits =
        "0".repeat((computed + 1).saturating_sub(scaled.len())) + &scaled + &"0".repeat(precision - computed);
    if precision > 0 {
        digits.insert(digits.len() - precision, '.');
    }
    Ok(Number { prefix, digits, takes_zeros: true, least_digits: 0 })
}

pub(super) fn format(vm: &mut Vm, kind: u8, field: &Field, value: Value) -> Result<Number> {
    vm.check_native_room(field.precision.unwrap_or(0).saturating_mul(4))?;
    if kind == b'f' && (value.is_integer() || vm.is_a(value, vm.class(Builtin::Rational))) {
        return exact(vm, field, value);
    }
    let number = value
        .as_float()
        .map_or_else(|| vm.send(NIL, sym!("Float"), &[value]).and_then(|float| vm.convert(float)), Ok)?;
    let mut prefix = field.sign(number.is_sign_negative() && !number.is_nan()).to_owned();
    if !number.is_finite() {
        let digits = if number.is_nan() { "NaN" } else { "Inf" }.into();
        return Ok(Number { prefix, digits, takes_zeros: false, least_digits: 0 });
    }
    let (number, precision) = (number.abs(), field.precision.unwrap_or(6));
    let decimal = |exponent: i64| format!("e{exponent:+03}");
    let (mut digits, suffix) = match kind.to_ascii_lowercase() {
        b'f' => (fixed(number, precision), String::new()),
        b'e' => {
            let (digits, exponent) = scientific(number, precision);
            (digits, decimal(exponent))
        }
        b'g' => {
            let (digits, exponent) = general(number, precision.max(1), field.alternate);
            (digits, exponent.map(decimal).unwrap_or_default())
        }
        _ => {
            prefix += "0x";
            let (digits, exponent) = hexadecimal(number, field.precision);
            (digits, format!("p{exponent:+}"))
        }
    };
    if field.alternate && !digits.contains('.') {
        digits.push('.');
    }
    digits += &suffix;
    if kind.is_ascii_uppercase() {
        prefix.make_ascii_uppercase();
        digits.make_ascii_uppercase();
    }
    Ok(Number { prefix, digits, takes_zeros: true, least_digits: 0 })
}
