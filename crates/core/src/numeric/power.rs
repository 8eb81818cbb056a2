//! Powers and roots of Integers and Floats.

use super::{Operands, big, coerce_and_send, floored_division, zero_division};
use crate::integer::MOST_BITS;
use boule_vm::{Builtin, NIL, Result, Value, Vm, method, sym};
use dashu_int::fast_div::ConstDivisor;
use dashu_int::ops::{BitTest, SquareRoot, UnsignedAbs};
use dashu_int::{IBig, Sign};

fn integer_power(vm: &mut Vm, base: IBig, exponent: IBig) -> Result<Value> {
    let bits = (&base).unsigned_abs().bit_len();
    let is_negative = exponent.sign() == Sign::Negative;
    let exponent = exponent.unsigned_abs();
    let power = match usize::try_from(&exponent) {
        Ok(0) => IBig::ONE,
        _ if bits <= 1 => base.pow(2 - usize::from(exponent.bit(0))),
        Ok(exponent) if exponent.saturating_mul(bits) <= MOST_BITS => base.pow(exponent),
        _ => return Err(vm.error(Builtin::ArgumentError, "exponent is too large")),
    };
    let power = vm.value(power);
    if is_negative { vm.send(NIL, sym!("__rational"), &[1.into(), power]) } else { Ok(power) }
}

#[method(Integer, "**")]
#[method(Float, "**")]
fn power(vm: &mut Vm, base: Value, exponent: Value) -> Result<Value> {
    match Operands::of(base, exponent) {
        Operands::Small(base, exponent) => match u32::try_from(exponent).ok().and_then(|small| base.checked_pow(small))
        {
            Some(power) => Ok(vm.integer(power)),
            None => integer_power(vm, base.into(), exponent.into()),
        },
        Operands::Big(base, exponent) => integer_power(vm, base, exponent),
        Operands::Float(base, 2.0) => Ok(vm.float(base * base)),
        Operands::Float(base, exponent) if base < 0.0 && exponent != exponent.round() && !exponent.is_nan() => {
            let arguments = [vm.float((-base).powf(exponent)), vm.float(exponent)];
            vm.send(vm.class(Builtin::Complex).into(), sym!("__from_half_turns"), &arguments)
        }
        Operands::Float(base, exponent) => Ok(vm.float(base.powf(exponent))),
        Operands::Foreign => coerce_and_send(vm, base, sym!("**"), exponent),
    }
}

#[method(Integer, "pow")]
fn modular_power(vm: &mut Vm, base: Value, exponent: Value, modulus: Option<Value>) -> Result<Value> {
    let Some(modulus) = modulus else { return power(vm, base, exponent) };
    let refuse = |class, reason| vm.error(class, format!("Integer#pow() {reason}"));
    let Some(exponent) = exponent.as_big_integer() else {
        return Err(refuse(Builtin::TypeError, "2nd argument not allowed unless a 1st argument is integer"));
    };
    if exponent.sign() == Sign::Negative {
        return Err(refuse(Builtin::RangeError, "1st argument cannot be negative when 2nd argument specified"));
    }
    let Some(modulus) = modulus.as_big_integer() else {
        return Err(refuse(Builtin::TypeError, "2nd argument not allowed unless all arguments are integers"));
    };
    if modulus.is_zero() {
        return Err(zero_division(vm));
    }
    let ring = ConstDivisor::new((&modulus).unsigned_abs());
    let residue = ring.reduce(big(base)).pow(&exponent.unsigned_abs()).residue();
    Ok(vm.value(floored_division(vm, residue.into(), &modulus)?.1))
}

#[method(Integer, "sqrt", singleton)]
fn integer_square_root(vm: &Vm, _: Value, square: IBig) -> Result<IBig> {
    if square.sign() == Sign::Negative {
        return Err(crate::math::domain_error(vm, "\"isqrt\""));
    }
    Ok(square.unsigned_abs().sqrt().into())
}
