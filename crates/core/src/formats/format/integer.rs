//! `%d`, `%x`, `%o` and `%b`.

use super::{Field, Number};
use crate::numbers::numeric::huge::digits_text;
use boule_vm::{NIL, Result, Value, Vm, sym};
use dashu_int::ops::{BitTest, UnsignedAbs};
use dashu_int::{IBig, UBig};

/// A negative number in two's complement, with one of its endless leading digits.
fn complement(vm: &mut Vm, magnitude: UBig, radix: u32) -> Result<String> {
    let bits = radix.ilog2() as usize;
    let digits = digits_text(vm, (UBig::ONE << ((magnitude.bit_len() / bits + 2) * bits)) - magnitude, radix)?;
    let highest = &digits[..1];
    Ok(format!("{highest}{}", digits.trim_start_matches(highest)))
}

pub(super) fn format(vm: &mut Vm, kind: u8, field: &Field, value: Value) -> Result<Number> {
    let value = if value.is_integer() { value } else { vm.send(NIL, sym!("Integer"), &[value])? };
    let integer: IBig = vm.convert(value)?;
    let (is_negative, magnitude) = (integer < IBig::ZERO, integer.unsigned_abs());
    let (radix, marker) = match kind.to_ascii_lowercase() {
        b'x' => (16, "0x"),
        b'o' => (8, "0"),
        b'b' => (2, "0b"),
        _ => (10, ""),
    };
    let is_complement = is_negative && radix != 10 && !field.plus && !field.space;
    let is_zero = magnitude.is_zero();
    let mut digits = if is_complement { complement(vm, magnitude, radix) } else { digits_text(vm, magnitude, radix) }?;
    let starts_with_zero = is_zero || radix == 8 && (is_complement || field.precision > Some(digits.len()));
    if is_zero && field.precision == Some(0) && !(field.alternate && radix == 8) {
        digits.clear();
    }
    let marker = if field.alternate && !starts_with_zero { marker } else { "" };
    let mut prefix = if is_complement { [marker, ".."] } else { [field.sign(is_negative), marker] }.concat();
    if kind.is_ascii_uppercase() {
        prefix.make_ascii_uppercase();
        digits.make_ascii_uppercase();
    }
    let least_digits = field.precision.unwrap_or(0).saturating_sub(if is_complement { 2 } else { 0 });
    Ok(Number { prefix, digits, takes_zeros: field.precision.is_none(), least_digits })
}
