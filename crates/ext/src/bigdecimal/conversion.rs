//! From other numbers, and back.

use super::decimal::{Decimal, Kind, Rounding, power_of_ten};
use super::mode::{Mode, exception};
use super::{FLOAT_DIGITS, Stored, domain_error, fitting, make, not_finite, text};
use boule_text::number::float;
use boule_vm::{Builtin, Keywords, NIL, Result, TRUE, Value, Vm, method, sym};
use dashu_int::ops::UnsignedAbs;
use dashu_int::{IBig, Sign};

fn from_integer(integer: IBig) -> Decimal {
    Decimal::new(integer.sign() == Sign::Negative, integer.unsigned_abs(), 0)
}

/// From its shortest digits. With a `count` of 0, all of those that can be relied on.
fn from_float(float: f64, count: i128) -> Decimal {
    let exact = match float {
        _ if float.is_nan() => Decimal::NAN,
        _ if float.is_infinite() => Decimal::infinity(float < 0.0),
        _ => text::parse(float::float_text(float).as_bytes()).0,
    };
    let is_short_tie = exact.length() == count + 1 && count < FLOAT_DIGITS - 2 && &exact.digits % 10u8 == 5;
    match count {
        0 => exact.rounded_to(FLOAT_DIGITS, Rounding::Down),
        _ if is_short_tie || !float.is_finite() || float == 0.0 => exact.rounded_to(count, Rounding::HalfEven),
        _ => text::parse(format!("{float:.*e}", count as usize - 1).as_bytes()).0,
    }
}

fn from_rational(vm: &mut Vm, rational: Value, count: i128) -> Result<Decimal> {
    let mut part = |name| vm.send(rational, name, &[]).and_then(|part| vm.convert(part)).map(from_integer);
    let (numerator, denominator) = (part(sym!("numerator"))?, part(sym!("denominator"))?);
    super::arithmetic::quotient(vm, &numerator, &denominator, count)
}

pub fn is_rational(vm: &Vm, value: Value) -> bool {
    vm.is_a(value, vm.class(Builtin::Rational))
}

/// The other operand of arithmetic on `own`, if it is a real number of the core library's.
pub fn operand(vm: &mut Vm, own: &Decimal, other: Value, count: i128) -> Result<Option<Decimal>> {
    if is_rational(vm, other) {
        let count = if count == 0 { own.grouped_length() } else { count };
        return from_rational(vm, other, count.max(2 * FLOAT_DIGITS)).map(Some);
    }
    let stored = other.as_record::<Stored>().map(|stored| stored.decimal());
    Ok(stored.or_else(|| other.as_big_integer().map(from_integer)).or_else(|| Some(from_float(other.as_float()?, 0))))
}

pub fn expect_operand(vm: &mut Vm, own: &Decimal, other: Value, count: i128) -> Result<Decimal> {
    if let Some(number) = operand(vm, own, other, count)? {
        return Ok(number);
    }
    let shown = if other.is_symbol() { vm.inspect_text(other)? } else { vm.describe_type(other) };
    Err(vm.error(Builtin::TypeError, format!("{shown} can't be coerced into BigDecimal")))
}

#[method(BigDecimal, "coerce")]
fn coerce(vm: &mut Vm, own: Value, other: Value) -> Result<[Value; 2]> {
    let number = vm.convert(own)?;
    let other = expect_operand(vm, &number, other, 0)?;
    Ok([make(vm, other)?, own])
}

pub fn check_count(vm: &Vm, count: i64) -> Result<i128> {
    if count < 0 { Err(vm.error(Builtin::ArgumentError, "negative precision")) } else { Ok(count.into()) }
}

fn convert(vm: &mut Vm, value: Value, count: Option<i128>) -> Result<Value> {
    let refuse = |vm: &Vm, message: &str| Err(vm.error(Builtin::ArgumentError, message));
    let number = match (value.as_float(), count) {
        _ if let Some(stored) = value.as_record::<Stored>() => match (stored.kind, count) {
            (Kind::Finite, None) => return Ok(value),
            _ => stored.decimal(),
        },
        _ if let Some(integer) = value.as_big_integer() => from_integer(integer),
        (Some(float), Some(count)) if count > FLOAT_DIGITS && float.is_finite() && float != 0.0 => {
            return refuse(vm, "precision too large.");
        }
        (Some(float), _) => from_float(float, count.unwrap_or(0)),
        (_, None) if is_rational(vm, value) => return refuse(vm, "can't omit precision for a Rational."),
        (_, Some(count)) if is_rational(vm, value) => from_rational(vm, value, count)?,
        _ if vm.is_a(value, vm.class(Builtin::Complex)) => {
            let (real, imaginary) = (vm.send(value, sym!("real"), &[])?, vm.send(value, sym!("imaginary"), &[])?);
            if !vm.equal(imaginary, 0.into())? {
                return refuse(vm, "Unable to make a BigDecimal from non-zero imaginary number");
            }
            return convert(vm, real, count);
        }
        _ if let Some(text) = vm.try_to_string(value)? => text::parse_strictly(vm, text.bytes(vm))?,
        _ => {
            return Err(
                vm.error(Builtin::TypeError, format!("can't convert {} into BigDecimal", vm.describe_type(value)))
            );
        }
    };
    make(vm, number)
}

#[method(Kernel, "BigDecimal", module_function)]
fn big_decimal(vm: &mut Vm, _: Value, value: Value, count: Option<Value>, keywords: Keywords<'_>) -> Result<Value> {
    let [raises] = keywords.take(vm, [sym!("exception")])?;
    let raises = raises.map_or(Ok(TRUE), |option| vm.send(NIL, sym!("__raises_on_failure"), &[option]))? == TRUE;
    let count = count.map(|count| vm.to_integer(count).and_then(|count| vm.convert(count))).transpose()?;
    let count = count.map(|count| check_count(vm, count)).transpose();
    count.and_then(|count| convert(vm, value, count)).or_else(|unwind| {
        let is_refusal =
            [Builtin::ArgumentError, Builtin::TypeError].into_iter().any(|class| vm.rescue(vm.class(class)).is_some());
        if is_refusal && !raises { Ok(NIL) } else { Err(unwind) }
    })
}

fn signed_digits(vm: &Vm, number: &Decimal, exponent: i128) -> Result<IBig> {
    if !number.is_finite() {
        return Err(not_finite(vm, number));
    }
    let digits = IBig::from(fitting(vm, number.digits_at(exponent))?);
    Ok(if number.is_negative { -digits } else { digits })
}

#[method(BigDecimal, "to_i", "to_int")]
pub fn to_integer(vm: &Vm, number: Decimal) -> Result<IBig> {
    signed_digits(vm, &number.rounded_at(0, Rounding::Down), 0)
}

#[method(BigDecimal, "to_r")]
pub fn to_rational(vm: &mut Vm, number: Decimal) -> Result<Value> {
    let exponent = number.exponent.min(0);
    let numerator = vm.value(signed_digits(vm, &number, exponent)?);
    let denominator = vm.value(IBig::from(fitting(vm, power_of_ten(-exponent))?));
    vm.send(numerator, sym!("quo"), &[denominator])
}

#[method(BigDecimal, "to_f")]
fn to_float(vm: &Vm, number: Decimal) -> Result<f64> {
    let float: f64 = text::scientific(&number).parse().unwrap_or(f64::NAN);
    let lost = match float {
        _ if float.is_infinite() && number.is_finite() => exception::INFINITY,
        0.0 if !number.is_zero() => exception::UNDERFLOW,
        _ => return Ok(float),
    };
    if Mode::current(vm).exceptions & lost != 0 {
        Err(domain_error(vm, "BigDecimal to Float conversion"))
    } else {
        Ok(float)
    }
}
