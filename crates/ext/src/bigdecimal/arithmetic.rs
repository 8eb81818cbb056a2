//! Operators, comparison and rounding.

use super::conversion::{check_count, expect_operand, is_rational, operand, to_integer, to_rational};
use super::decimal::{Decimal, Rounding};
use super::mode::{Mode, exception, rounding_from};
use super::{FLOAT_DIGITS, domain_error, fitting, is_refused, make, not_finite, small, text};
use boule_core::numbers::numeric::coerce::{coerce_and_send, coerced_pair};
use boule_core::protocol::order::comparison_failed;
use boule_vm::{Builtin, FALSE, NIL, Nilable, Result, Symbol, Unwind, Value, Vm, method, sym};
use dashu_int::UBig;
use std::cmp::Ordering;

/// Gives a result with `count` digits, or if that is 0 with as many as the mode's limit allows.
type Operation = fn(&Vm, Decimal, Decimal, i128) -> Result<Decimal>;

/// The digits to keep, and how to round to them.
fn precision(vm: &Vm, count: i128) -> (i128, Rounding) {
    let mode = Mode::current(vm);
    (if count == 0 { mode.limit.into() } else { count }, mode.rounding)
}

/// Raises if the mode refuses an operation's infinite or undefined result. The words are not quite those of `make`.
fn permitted(vm: &Vm, result: Decimal) -> Result<Decimal> {
    if is_refused(vm, &result) {
        return Err(domain_error(vm, format!("Computation results to '{}'", text::scientific(&result))));
    }
    Ok(result)
}

fn sum(vm: &Vm, left: Decimal, right: Decimal, count: i128) -> Result<Decimal> {
    if left.is_nan() || right.is_nan() {
        return Ok(Decimal::NAN);
    }
    let (count, rounding) = precision(vm, count);
    permitted(vm, fitting(vm, left.add(right, count))?.rounded_to(count, rounding))
}

fn difference(vm: &Vm, left: Decimal, right: Decimal, count: i128) -> Result<Decimal> {
    sum(vm, left, right.negated(), count)
}

fn product(vm: &Vm, left: Decimal, right: Decimal, count: i128) -> Result<Decimal> {
    let (count, rounding) = precision(vm, count);
    permitted(vm, fitting(vm, left.multiply(&right))?.rounded_to(count, rounding))
}

pub fn quotient(vm: &Vm, left: &Decimal, right: &Decimal, count: i128) -> Result<Decimal> {
    if right.is_zero()
        && left.is_finite()
        && !left.is_zero()
        && Mode::current(vm).exceptions & exception::ZERO_DIVISION != 0
    {
        return Err(domain_error(vm, "Divide by zero"));
    }
    let enough = left.precision().max(right.precision()).max(FLOAT_DIGITS) + FLOAT_DIGITS;
    let (count, rounding) = match precision(vm, count) {
        (0, rounding) => (enough, rounding),
        (limit, rounding) if count == 0 => (limit.min(enough), rounding),
        given => given,
    };
    Ok(fitting(vm, left.divide(right, count))?.rounded_to(count, rounding))
}

fn ratio(vm: &Vm, left: Decimal, right: Decimal, count: i128) -> Result<Decimal> {
    let result = quotient(vm, &left, &right, count)?;
    if left.is_finite() && !result.is_nan() { Ok(result) } else { permitted(vm, result) }
}

/// Calls `body` with both operands as decimals, or else has the other side coerce them.
fn with_operands(
    vm: &mut Vm,
    own: Value,
    operator: Symbol,
    other: Value,
    body: impl FnOnce(&Vm, Decimal, Decimal) -> Result<Value>,
) -> Result<Value> {
    let left = vm.convert(own)?;
    match operand(vm, &left, other, 0)? {
        Some(right) => body(vm, left, right),
        None => coerce_and_send(vm, own, operator, other),
    }
}

fn operate(vm: &mut Vm, own: Value, operator: Symbol, other: Value, count: i64, operation: Operation) -> Result<Value> {
    let count = check_count(vm, count)?;
    if count == 0 {
        return with_operands(vm, own, operator, other, |vm, left, right| make(vm, operation(vm, left, right, 0)?));
    }
    let left = vm.convert(own)?;
    let right = expect_operand(vm, &left, other, count)?;
    make(vm, operation(vm, left, right, count)?)
}

macro_rules! operators {
    ($($operator:ident $symbol:literal, $method:ident $name:literal = $operation:ident;)*) => {$(
        #[method(BigDecimal, $symbol)]
        fn $operator(vm: &mut Vm, own: Value, other: Value) -> Result<Value> {
            small::operate(vm, own, other, small::$operation).map_or_else(|| $method(vm, own, other, 0), Ok)
        }

        #[method(BigDecimal, $name)]
        fn $method(vm: &mut Vm, own: Value, other: Value, count: i64) -> Result<Value> {
            operate(vm, own, sym!($symbol), other, count, $operation)
        }
    )*};
}

operators! {
    plus "+", add "add" = sum;
    minus "-", subtract "sub" = difference;
    times "*", multiply "mult" = product;
}

#[method(BigDecimal, "/")]
fn divided_by(vm: &mut Vm, own: Value, other: Value) -> Result<Value> {
    operate(vm, own, sym!("/"), other, 0, ratio)
}

#[method(BigDecimal, "quo")]
fn quo(vm: &mut Vm, own: Value, other: Value, count: Option<i64>) -> Result<Value> {
    operate(vm, own, sym!("/"), other, count.unwrap_or(0), ratio)
}

fn zero_division(vm: &Vm) -> Unwind {
    vm.error(Builtin::ZeroDivisionError, "divided by 0")
}

/// The whole quotient and the remainder, rounding down if `floors` and otherwise towards zero.
fn whole_division(vm: &Vm, left: Decimal, right: Decimal, floors: bool) -> Result<(Decimal, Decimal)> {
    if left.is_nan() || right.is_nan() || !left.is_finite() && !right.is_finite() {
        return Ok((Decimal::NAN, Decimal::NAN));
    }
    if right.is_zero() {
        return Err(zero_division(vm));
    }
    let signs_differ = left.is_negative != right.is_negative;
    if !left.is_finite() {
        return Ok((Decimal::infinity(signs_differ), Decimal::NAN));
    }
    let (quotient, rest) = fitting(vm, left.truncated_division(&right))?;
    if !floors || !signs_differ || rest.is_zero() {
        return Ok((quotient, rest));
    }
    Ok((fitting(vm, quotient.add(Decimal::new(true, UBig::ONE, 0), 0))?, fitting(vm, rest.add(right, 0))?))
}

#[method(BigDecimal, "div")]
fn div(vm: &mut Vm, own: Value, other: Value, count: Option<Nilable<i64>>) -> Result<Value> {
    if let Some(count) = count.and_then(|count| count.0) {
        return operate(vm, own, sym!("/"), other, count, ratio);
    }
    with_operands(vm, own, sym!("div"), other, |vm, left, right| {
        Ok(vm.value(to_integer(vm, whole_division(vm, left, right, true)?.0)?))
    })
}

#[method(BigDecimal, "divmod")]
fn divmod(vm: &mut Vm, own: Value, other: Value) -> Result<Value> {
    with_operands(vm, own, sym!("divmod"), other, |vm, left, right| {
        let (quotient, rest) = whole_division(vm, left, right, true)?;
        Ok(vm.value([vm.value(to_integer(vm, quotient)?), make(vm, rest)?]))
    })
}

#[method(BigDecimal, "%", "modulo")]
fn modulo(vm: &mut Vm, own: Value, other: Value) -> Result<Value> {
    with_operands(vm, own, sym!("%"), other, |vm, left, right| make(vm, whole_division(vm, left, right, true)?.1))
}

#[method(BigDecimal, "remainder")]
fn remainder(vm: &mut Vm, own: Value, other: Value) -> Result<Value> {
    with_operands(vm, own, sym!("remainder"), other, |vm, left, right| {
        make(vm, whole_division(vm, left, right, false)?.1)
    })
}

#[method(BigDecimal, "-@")]
fn negate(vm: &Vm, number: Decimal) -> Result<Value> {
    make(vm, number.negated())
}

#[method(BigDecimal, "abs")]
fn abs(vm: &Vm, number: Decimal) -> Result<Value> {
    make(vm, Decimal { is_negative: false, ..number })
}

#[method(BigDecimal, "_decimal_shift")]
fn decimal_shift(vm: &Vm, number: Decimal, places: i64) -> Result<Value> {
    let exponent = if number.digits.is_zero() { 0 } else { number.exponent + i128::from(places) };
    make(vm, Decimal { exponent, ..number })
}

/// `answer` is given the order, unless the other side has to be asked. `None` if it cannot be.
fn compare(
    vm: &mut Vm,
    own: Value,
    operator: Symbol,
    other: Value,
    answer: fn(Option<Ordering>) -> Value,
) -> Result<Option<Value>> {
    let left: Decimal = vm.convert(own)?;
    if left.is_finite() && is_rational(vm, other) {
        let exact = to_rational(vm, left)?;
        return vm.send(exact, operator, &[other]).map(Some);
    }
    if let Some(right) = operand(vm, &left, other, 0)? {
        return Ok(Some(answer(left.compare(&right))));
    }
    let Some([left, right]) = coerced_pair(vm, own, other, false)? else { return Ok(None) };
    Ok(vm.send(left, operator, &[right])?.non_nil())
}

#[method(BigDecimal, "<=>")]
fn order(vm: &mut Vm, own: Value, other: Value) -> Result<Option<Value>> {
    compare(vm, own, sym!("<=>"), other, |order| order.map_or(NIL, |order| Value::small(order as i64)))
}

#[method(BigDecimal, "==", "===", "eql?")]
fn equals(vm: &mut Vm, own: Value, other: Value) -> Result<bool> {
    Ok(compare(vm, own, sym!("=="), other, |order| (order == Some(Ordering::Equal)).into())?
        .unwrap_or(FALSE)
        .is_truthy())
}

macro_rules! relations {
    ($($function:ident $symbol:literal = $holds:ident;)*) => {$(
        #[method(BigDecimal, $symbol)]
        fn $function(vm: &mut Vm, own: Value, other: Value) -> Result<Value> {
            let answer = compare(vm, own, sym!($symbol), other, |order| order.is_some_and(Ordering::$holds).into())?;
            answer.ok_or_else(|| comparison_failed(vm, own, other))
        }
    )*};
}

relations! {
    is_less "<" = is_lt;
    is_at_most "<=" = is_le;
    is_greater ">" = is_gt;
    is_at_least ">=" = is_ge;
}

/// An Integer unless it is given a number of places.
fn round_to_places(vm: &Vm, number: Decimal, places: Option<i64>, rounding: Rounding) -> Result<Value> {
    let rounded = number.rounded_at(-i128::from(places.unwrap_or(0)), rounding);
    if places.is_some() { make(vm, rounded) } else { Ok(vm.value(to_integer(vm, rounded)?)) }
}

#[method(BigDecimal, "round")]
fn round(vm: &mut Vm, number: Decimal, first: Option<Value>, second: Option<Value>) -> Result<Value> {
    let (places, mode) = match (first, second) {
        (Some(options), None) if options.as_hash().is_some() => (None, first),
        given => given,
    };
    let places = places.map_or(Ok(0), |places| vm.convert(places))?;
    let rounding = mode.map_or(Ok(Mode::current(vm).rounding), |mode| rounding_from(vm, mode))?;
    if mode.is_some() || places > 0 {
        return round_to_places(vm, number, Some(places), rounding);
    }
    if !number.is_finite() {
        return Err(not_finite(vm, &number));
    }
    Ok(vm.value(to_integer(vm, number.rounded_at(-i128::from(places), rounding))?))
}

#[method(BigDecimal, "truncate")]
fn truncate(vm: &Vm, number: Decimal, places: Option<i64>) -> Result<Value> {
    round_to_places(vm, number, places, Rounding::Down)
}

#[method(BigDecimal, "floor")]
fn floor(vm: &Vm, number: Decimal, places: Option<i64>) -> Result<Value> {
    round_to_places(vm, number, places, Rounding::Floor)
}

#[method(BigDecimal, "ceil")]
fn ceil(vm: &Vm, number: Decimal, places: Option<i64>) -> Result<Value> {
    round_to_places(vm, number, places, Rounding::Ceiling)
}

#[method(BigDecimal, "fix")]
fn fix(vm: &Vm, number: Decimal) -> Result<Value> {
    truncate(vm, number, Some(0))
}

#[method(BigDecimal, "frac")]
fn fraction(vm: &Vm, number: Decimal) -> Result<Value> {
    match number.exponent {
        _ if !number.is_finite() => make(vm, number),
        0.. => make(vm, Decimal::zero(number.is_negative)),
        _ => make(vm, fitting(vm, number.truncated_division(&Decimal::new(false, UBig::ONE, 0)))?.1),
    }
}
