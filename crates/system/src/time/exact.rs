//! Exact numbers, for the times that are not a whole number of nanoseconds.

use boule_core::protocol::order::shown_class;
use boule_vm::{Builtin, Gc, Result, Trace, Value, Vm, record, sym};
use dashu_int::IBig;
use dashu_ratio::RBig;

/// A ratio in the heap. A Time that held an `RBig` itself would need a destructor.
#[derive(Trace)]
pub struct Fraction([Value; 2]);
record!(Fraction as "fraction", Frozen);

fn parts(vm: &Vm, number: &RBig) -> [Value; 2] {
    [vm.big_integer(number.numerator()), vm.big_integer(number.denominator().as_ibig())]
}

fn from_parts([numerator, denominator]: [Value; 2]) -> Option<RBig> {
    let denominator = denominator.as_big_integer().filter(|denominator| !denominator.is_zero())?;
    Some(RBig::from_parts_signed(numerator.as_big_integer()?, denominator))
}

/// `None` for zero.
pub fn store(vm: &Vm, number: &RBig) -> Option<Gc<Fraction>> {
    (!number.is_zero()).then(|| Gc::internal(vm, Fraction(parts(vm, number))))
}

pub fn load(fraction: Option<Gc<Fraction>>) -> RBig {
    fraction.and_then(|fraction| from_parts(fraction.0)).unwrap_or_default()
}

pub fn to_rational(vm: &mut Vm, number: &RBig) -> Result<Value> {
    vm.send(vm.class(Builtin::Kernel).into(), sym!("Rational"), &parts(vm, number))
}

/// An Integer if the number is whole, otherwise a Rational.
pub fn to_simplest(vm: &mut Vm, number: &RBig) -> Result<Value> {
    if number.is_int() { Ok(vm.big_integer(number.numerator())) } else { to_rational(vm, number) }
}

/// The denominator must not be zero.
pub fn ratio(numerator: i64, denominator: u64) -> RBig {
    if numerator == 0 { RBig::ZERO } else { RBig::from_parts(numerator.into(), denominator.into()) }
}

pub fn power_of_ten(exponent: usize) -> RBig {
    IBig::from(10).pow(exponent).into()
}

/// Any number, but not what only has a `to_r`, such as a String or nil.
pub fn from_value(vm: &mut Vm, value: Value) -> Result<RBig> {
    if let Some(number) = value.as_float().and_then(|float| RBig::try_from(float).ok()) {
        return Ok(number);
    }
    let converted = if value.is_integer() || vm.is_a(value, vm.class(Builtin::Rational)) {
        Some(value)
    } else if value.is_nil() || value.as_string().is_some() {
        None
    } else if let Some(ratio) = vm.try_send(value, sym!("to_r"), &[])? {
        vm.responds_to(value, sym!("to_int"), false)?.then_some(ratio)
    } else {
        vm.try_send(value, sym!("to_int"), &[])?
    };
    let number = match converted {
        Some(ratio) if vm.is_a(ratio, vm.class(Builtin::Rational)) => {
            from_parts([vm.send(ratio, sym!("numerator"), &[])?, vm.send(ratio, sym!("denominator"), &[])?])
        }
        other => other.and_then(Value::as_big_integer).map(RBig::from),
    };
    let Some(number) = number else {
        let shown = shown_class(vm, value)?;
        return Err(vm.error(Builtin::TypeError, format!("can't convert {shown} into an exact number")));
    };
    Ok(number)
}
