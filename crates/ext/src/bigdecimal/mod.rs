//! The `bigdecimal` library. Powers, roots and logarithms are in its Ruby half.

mod arithmetic;
mod conversion;
mod decimal;
mod mode;
mod small;
mod text;

use boule_core::numbers::numeric::big;
use boule_vm::class::Definition;
use boule_vm::{
    Builtin, Encoding, FromValue, Gc, Result, Trace, Unwind, Value, Vm, class, known_class, method, record, setup,
    state, sym,
};
use dashu_int::ops::UnsignedAbs;
use decimal::{Decimal, Kind, TooLarge};
use mode::{Mode, exception};

library!("bigdecimal.so");

class!(BigDecimal < Numeric, allocator = none);
setup!(define_constants);

/// The digits of a Float that can be relied on.
const FLOAT_DIGITS: i128 = 16;

/// A [`Decimal`] whose digits are an Integer, so that it needs no destructor.
#[derive(Trace)]
pub struct Stored {
    #[plain]
    kind: Kind,
    is_negative: bool,
    digits: Value,
    /// The low and high bits of the exponent, which a long number near the least magnitude takes beyond 64.
    exponent: u64,
    exponent_high: i8,
}
record!(Stored as "BigDecimal", Frozen);

impl Stored {
    fn decimal(&self) -> Decimal {
        let Self { kind, is_negative, digits, exponent, exponent_high } = *self;
        let exponent = i128::from(exponent_high) << 64 | i128::from(exponent);
        Decimal { kind, is_negative, digits: big(digits).unsigned_abs(), exponent }
    }
}

impl FromValue for Decimal {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        Ok(vm.convert::<Gc<Stored>>(value)?.decimal())
    }
}

#[derive(Default, Trace)]
struct Classes(Option<boule_vm::Class>);
record!(mut Classes as "BigDecimal's class");
state!(Classes, Process);

fn domain_error(vm: &Vm, message: impl AsRef<str>) -> Unwind {
    vm.error(Builtin::FloatDomainError, message)
}

fn not_finite(vm: &Vm, number: &Decimal) -> Unwind {
    let name = if number.is_nan() { "'NaN' (Not a Number)".into() } else { format!("'{}'", text::scientific(number)) };
    domain_error(vm, format!("Computation results in {name}"))
}

fn fitting<T>(vm: &Vm, result: std::result::Result<T, TooLarge>) -> Result<T> {
    result.map_err(|TooLarge| vm.no_memory())
}

/// Whether the number is not finite, and the mode says to raise for that.
#[inline]
fn is_refused(vm: &Vm, number: &Decimal) -> bool {
    let flag = if number.is_nan() { exception::NAN } else { exception::INFINITY };
    !number.is_finite() && Mode::current(vm).exceptions & flag != 0
}

/// Makes the object for a result, or raises if the mode says to.
fn make(vm: &Vm, mut number: Decimal) -> Result<Value> {
    let raises = |flag: i64| Mode::current(vm).exceptions & flag != 0;
    if number.is_out_of_range() {
        let overflows = number.exponent > 0;
        if raises(if overflows { exception::INFINITY } else { exception::UNDERFLOW }) {
            return Err(domain_error(vm, if overflows { "exponent overflow" } else { "Exponent underflow" }));
        }
        number = if overflows { Decimal::infinity(number.is_negative) } else { Decimal::zero(number.is_negative) };
    }
    if is_refused(vm, &number) {
        return Err(not_finite(vm, &number));
    }
    let Decimal { kind, is_negative, digits, exponent } = number;
    let stored = Stored {
        kind,
        is_negative,
        digits: vm.big_integer(&digits.into()),
        exponent: exponent as u64,
        exponent_high: (exponent >> 64) as i8,
    };
    Ok(wrap(vm, stored))
}

#[inline]
fn wrap(vm: &Vm, stored: Stored) -> Value {
    let value = Gc::new(vm, vm.state::<Classes>().view(vm).0.expect("the library is set up"), stored).value();
    value.freeze();
    value
}

fn define_constants(vm: &mut Vm) -> Result<()> {
    let class = vm.class(known_class!(BigDecimal));
    vm.state::<Classes>().edit(vm).0 = Some(class);
    vm.set_definition(vm.singleton_class(class.into())?, sym!("new"), Some(Definition::Undefined));
    vm.define_constant(class, "VERSION", vm.interned_string(b"4.0.1", Encoding::UTF_8).into());
    vm.define_constant(class, "INFINITY", make(vm, Decimal::infinity(false))?);
    vm.define_constant(class, "NAN", make(vm, Decimal::NAN)?);
    let signs = ["ZERO", "FINITE", "INFINITE"].into_iter().zip(1..).flat_map(|(name, size): (_, i64)| {
        [(format!("SIGN_POSITIVE_{name}"), size), (format!("SIGN_NEGATIVE_{name}"), -size)]
    });
    for (name, value) in signs.chain([("SIGN_NaN".into(), 0), ("BASE".into(), 1_000_000_000)]).chain(mode::constants())
    {
        vm.define_constant(class, &name, vm.value(value));
    }
    Ok(())
}

#[method(BigDecimal, "double_fig", singleton)]
fn float_digits(_: &Vm, _: Value) -> i128 {
    FLOAT_DIGITS
}

#[method(BigDecimal, "+@", "dup", "clone")]
fn itself(_: &Vm, number: Value) -> Value {
    number
}

#[method(BigDecimal, "nan?")]
fn is_nan(_: &Vm, number: Gc<Stored>) -> bool {
    number.kind == Kind::NotANumber
}

#[method(BigDecimal, "finite?")]
fn is_finite(_: &Vm, number: Gc<Stored>) -> bool {
    number.kind == Kind::Finite
}

#[method(BigDecimal, "infinite?")]
fn is_infinite(_: &Vm, number: Gc<Stored>) -> Option<i64> {
    (number.kind == Kind::Infinite).then_some(if number.is_negative { -1 } else { 1 })
}

#[method(BigDecimal, "zero?")]
fn is_zero(_: &Vm, number: Gc<Stored>) -> bool {
    number.kind == Kind::Finite && number.digits == 0.into()
}

#[method(BigDecimal, "nonzero?")]
fn nonzero(vm: &Vm, number: Gc<Stored>) -> Option<Gc<Stored>> {
    (!is_zero(vm, number)).then_some(number)
}

#[method(BigDecimal, "sign")]
fn sign(vm: &Vm, number: Gc<Stored>) -> i64 {
    let size = match number.kind {
        Kind::NotANumber => 0,
        Kind::Finite => 2 - i64::from(is_zero(vm, number)),
        Kind::Infinite => 3,
    };
    if number.is_negative { -size } else { size }
}

#[method(BigDecimal, "exponent")]
fn exponent(_: &Vm, number: Decimal) -> i128 {
    number.magnitude()
}

#[method(BigDecimal, "n_significant_digits")]
fn significant_digits(_: &Vm, number: Decimal) -> i128 {
    number.length()
}

#[method(BigDecimal, "precision")]
fn precision(_: &Vm, number: Decimal) -> i128 {
    number.precision()
}

#[method(BigDecimal, "scale")]
fn scale(_: &Vm, number: Decimal) -> i128 {
    (-number.exponent).max(0)
}

#[method(BigDecimal, "precision_scale")]
fn precision_and_scale(vm: &Vm, number: Decimal) -> [i128; 2] {
    [number.precision(), scale(vm, number)]
}

#[method(BigDecimal, "hash")]
fn hash(vm: &Vm, number: Decimal) -> i64 {
    let header = [number.kind as u8, number.is_negative.into()];
    vm.hash_bytes(&[&header[..], &number.exponent.to_le_bytes(), &number.digits.to_le_bytes()].concat()) as i64 >> 1
}
