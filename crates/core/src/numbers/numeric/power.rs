//! Powers and roots of Integers and Floats.

use super::{Operands, big, coerce_and_send, huge, zero_division};
use crate::numbers::integer::MOST_BITS;
use crate::numbers::math;
use boule_vm::{Builtin, NIL, Result, Value, Vm, method, sym};
use dashu_int::fast_div::ConstDivisor;
use dashu_int::ops::{BitTest, SquareRoot, UnsignedAbs};
use dashu_int::{IBig, Sign, UBig};

fn integer_power(vm: &mut Vm, base: IBig, exponent: IBig) -> Result<Value> {
    let bits = (&base).unsigned_abs().bit_len();
    let is_negative = exponent.sign() == Sign::Negative;
    let exponent = exponent.unsigned_abs();
    let power = match usize::try_from(&exponent) {
        Ok(0) => IBig::ONE,
        _ if bits <= 1 => base.pow(2 - usize::from(exponent.bit(0))),
        Ok(exponent) if exponent.saturating_mul(bits) <= MOST_BITS => huge::power(vm, base, exponent, exponent * bits)?,
        _ => return Err(vm.error(Builtin::ArgumentError, "exponent is too large")),
    };
    let power = vm.try_big_integer(&power)?;
    if is_negative && bits != 1 { vm.send(NIL, sym!("__rational"), &[1.into(), power]) } else { Ok(power) }
}

#[method(Integer, "**")]
#[method(Float, "**")]
fn power(vm: &mut Vm, base: Value, exponent: Value) -> Result<Value> {
    match Operands::checked(vm, base, exponent)? {
        Operands::Small(base, exponent) => match u32::try_from(exponent).ok().and_then(|small| base.checked_pow(small))
        {
            Some(power) => Ok(vm.integer(power)),
            None => integer_power(vm, base.into(), exponent.into()),
        },
        Operands::Big if exponent == 0.into() => Ok(1.into()),
        Operands::Big if exponent == 1.into() => Ok(base),
        Operands::Big => {
            huge::operands(vm, [base, exponent]).and_then(|[base, exponent]| integer_power(vm, base, exponent))
        }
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
    if let (Some(base), Some(exponent @ 0..), Some(modulus @ 1..)) =
        (base.as_fixnum(), exponent.as_fixnum(), modulus.as_fixnum())
    {
        return Ok(Value::small(small_modular_power(base.rem_euclid(modulus) as u64, exponent, modulus as u64) as i64));
    }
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
    let (_, base) = huge::floored_division(vm, big(base), modulus.clone())?;
    let residue = power_in_ring(vm, base, &exponent.unsigned_abs(), (&modulus).unsigned_abs())?;
    let (_, residue) = huge::floored_division(vm, residue.into(), modulus)?;
    vm.try_big_integer(&residue)
}

fn small_modular_power(mut square: u64, mut exponent: i64, modulus: u64) -> u64 {
    let product = |left: u64, right: u64| match left.checked_mul(right) {
        Some(whole) => whole % modulus,
        None => (u128::from(left) * u128::from(right) % u128::from(modulus)) as u64,
    };
    let mut power = u64::from(modulus > 1);
    while exponent > 0 {
        if exponent & 1 != 0 {
            power = product(power, square);
        }
        (square, exponent) = (product(square, square), exponent >> 1);
    }
    power
}

fn power_in_ring(vm: &mut Vm, base: IBig, exponent: &UBig, modulus: UBig) -> Result<UBig> {
    /// In products of two words: about a twentieth of a second's worth.
    const MOST_UNINTERRUPTED: usize = 1 << 25;
    let words = modulus.as_words().len();
    vm.check_native_room(320 * words)?;
    let ring = ConstDivisor::new(modulus);
    let base = ring.reduce(base);
    if exponent.bit_len().saturating_mul((words + 2).pow(2)) <= MOST_UNINTERRUPTED {
        return Ok(base.pow(exponent).residue());
    }
    let mut power = ring.reduce(1_u8);
    let factors: Vec<_> = std::iter::successors(Some(power.clone()), |lower| Some(lower * &base)).take(16).collect();
    for place in (0..exponent.bit_len().div_ceil(4)).rev() {
        let digit = exponent.as_words()[place / 16] >> (place % 16 * 4) & 15;
        power = power.sqr().sqr().sqr().sqr() * &factors[digit as usize];
        vm.poll()?;
    }
    Ok(power.residue())
}

#[method(Integer, "sqrt", singleton)]
fn integer_square_root(vm: &mut Vm, _: Value, square: Value) -> Result<Value> {
    // Up to here a Float's root never rounds up to the next whole number.
    if let Some(small @ 0..0x10_0000_0000_0000) = square.as_fixnum() {
        return Ok(Value::small((small as f64).sqrt() as i64));
    }
    let square: IBig = vm.convert(square)?;
    if square.sign() == Sign::Negative {
        return Err(math::domain_error(vm, "\"isqrt\""));
    }
    let (half, square) = (huge::words_in(&square) / 2, square.unsigned_abs());
    let root = huge::compute(vm, [half; 2], move || square.sqrt())?;
    vm.try_big_integer(&root.into())
}
