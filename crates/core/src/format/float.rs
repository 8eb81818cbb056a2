//! `%f`, `%e`, `%g` and `%a`.

use super::{Field, Number};
use crate::numeric::huge;
use boule_vm::{Builtin, NIL, Result, Value, Vm, sym};
use dashu_int::ops::UnsignedAbs;
use dashu_int::{IBig, UBig};

/// No Float has a digit other than zero this far after its point.
const EXACT_DIGITS: usize = 1100;

fn fixed(number: f64, precision: usize) -> String {
    format!("{number:.*}", precision.min(EXACT_DIGITS)) + &"0".repeat(precision.saturating_sub(EXACT_DIGITS))
}

fn scientific(number: f64, precision: usize) -> (String, i64) {
    let text = format!("{number:.*e}", precision.min(EXACT_DIGITS));
    let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
    (mantissa.to_owned() + &"0".repeat(precision.saturating_sub(EXACT_DIGITS)), exponent.parse().unwrap_or(0))
}

fn general(number: f64, precision: usize, keeps_zeros: bool) -> (String, Option<i64>) {
    let (mantissa, exponent) = scientific(number, precision - 1);
    let (digits, exponent) = match usize::try_from(precision as i64 - 1 - exponent) {
        Ok(decimals) if exponent >= -4 => (fixed(number, decimals), None),
        _ => (mantissa, Some(exponent)),
    };
    let is_trimmed = digits.contains('.') && !keeps_zeros;
    (if is_trimmed { digits.trim_end_matches('0').trim_end_matches('.').into() } else { digits }, exponent)
}

fn hexadecimal(number: f64, precision: Option<usize>) -> (String, i64) {
    // Scaling makes a subnormal number normal.
    let (scaled, shift) = if number.is_subnormal() { (number * 2f64.powi(64), 64) } else { (number, 0) };
    let (mut fraction, mut exponent) =
        (scaled.to_bits() & ((1 << 52) - 1), (scaled.to_bits() >> 52) as i64 - 1023 - shift);
    if let Some(precision @ ..13) = precision {
        let unit = 1_u64 << (52 - 4 * precision);
        fraction = (fraction + unit / 2 - 1 + u64::from((fraction | 1 << 52) & unit != 0)) & !(unit - 1);
        exponent += (fraction >> 52) as i64;
    }
    let mut digits = format!("{:013x}", fraction & ((1 << 52) - 1)).trim_end_matches('0').to_owned();
    digits += &"0".repeat(precision.unwrap_or(0).saturating_sub(digits.len()));
    let point = if digits.is_empty() { "" } else { "." };
    if number == 0.0 { (format!("0{point}{digits}"), 0) } else { (format!("1{point}{digits}"), exponent) }
}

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
