//! Moving a date, and comparing two.

use super::calendar::{LAST_DAY, LAST_YEAR};
use super::{BILLION, DAY, Date, like, out_of_range, ratio};
use boule_core::numbers::numeric::coerce::coerced_pair;
use boule_vm::{Builtin, Gc, NIL, Result, Value, Vm, known_class, method, sym};
use std::cmp::Ordering;

pub fn expect_numeric(vm: &Vm, value: Value) -> Result<()> {
    if vm.is_a(value, vm.class(Builtin::Numeric)) {
        Ok(())
    } else {
        Err(vm.error(Builtin::TypeError, "expected numeric"))
    }
}

/// The floored quotient and the remainder, which is an Integer if it is whole.
fn divide(vm: &mut Vm, number: Value, by: i64) -> Result<(i64, Value)> {
    if let Some(number) = number.as_fixnum() {
        return Ok((number.div_euclid(by), vm.value(number.rem_euclid(by))));
    }
    let (quotient, rest) =
        (vm.send(number, sym!("div"), &[vm.value(by)])?, vm.send(number, sym!("%"), &[vm.value(by)])?);
    let whole = vm.send(rest, sym!("floor"), &[])?;
    Ok((quotient.as_fixnum().ok_or_else(|| out_of_range(vm))?, if vm.equal(whole, rest)? { whole } else { rest }))
}

pub fn shifted(vm: &mut Vm, date: Date, days: i64, seconds: i64, nanoseconds: Value) -> Result<Date> {
    let sum =
        if nanoseconds == 0.into() { date.nanosecond } else { vm.send(nanoseconds, sym!("+"), &[date.nanosecond])? };
    let (carried, nanosecond) = divide(vm, sum, BILLION)?;
    let second = i128::from(date.second) + i128::from(seconds) + i128::from(carried);
    let day = i128::from(date.day) + i128::from(days) + second.div_euclid(DAY.into());
    if day.abs() > LAST_DAY.into() {
        return Err(out_of_range(vm));
    }
    Ok(Date { day: day as i64, second: second.rem_euclid(DAY.into()) as i32, nanosecond, ..date })
}

/// A Float counts to the nearest nanosecond, and any other number exactly.
pub fn later(vm: &mut Vm, date: Date, days: Value) -> Result<Date> {
    if let Some(day) = days.as_fixnum().map(|days| date.day + days).filter(|day| day.abs() <= LAST_DAY) {
        return Ok(Date { day, ..date });
    }
    if let Some(days) = days.as_float().filter(|days| days.is_finite()) {
        let seconds = days.fract() * DAY as f64;
        let nanoseconds = vm.value((seconds.fract() * BILLION as f64).round() as i64);
        return shifted(vm, date, days as i64, seconds as i64, nanoseconds);
    }
    expect_numeric(vm, days)?;
    let exact = vm.send(days, sym!("to_r"), &[])?;
    if !vm.is_a(exact, vm.class(Builtin::Rational)) && !exact.is_integer() {
        return Err(vm.error(Builtin::TypeError, "expected numeric"));
    }
    let (days, fraction) = divide(vm, exact, 1)?;
    let nanoseconds = vm.send(fraction, sym!("*"), &[vm.value(DAY * BILLION)])?;
    shifted(vm, date, days, 0, nanoseconds)
}

fn negated(vm: &mut Vm, number: Value) -> Result<Value> {
    expect_numeric(vm, number)?;
    number.as_fixnum().map(|number| vm.value(-number)).map_or_else(|| vm.send(number, sym!("-@"), &[]), Ok)
}

#[method(Date, "+")]
fn plus(vm: &mut Vm, date: Gc<Date>, days: Value) -> Result<Gc<Date>> {
    later(vm, *date.view(vm), days).map(|later| like(vm, date, later))
}

/// Whole days, seconds and nanoseconds as a Rational number of days.
fn as_days(vm: &mut Vm, days: i64, seconds: i64, nanoseconds: Value) -> Result<Value> {
    let seconds = i128::from(days) * i128::from(DAY) + i128::from(seconds);
    if nanoseconds == 0.into() {
        return ratio(vm, vm.value(seconds), DAY);
    }
    let total = vm.send(vm.value(seconds * i128::from(BILLION)), sym!("+"), &[nanoseconds])?;
    ratio(vm, total, DAY * BILLION)
}

#[method(Date, "-")]
fn minus(vm: &mut Vm, date: Gc<Date>, other: Value) -> Result<Value> {
    let Some(other) = other.as_record::<Date>() else {
        let days = negated(vm, other)?;
        return plus(vm, date, days).map(Value::from);
    };
    let (own, others) = (date.view(vm).universal(), other.view(vm).universal());
    let nanoseconds = vm.send(date.view(vm).nanosecond, sym!("-"), &[other.view(vm).nanosecond])?;
    as_days(vm, own.0 - others.0, own.1 - others.1, nanoseconds)
}

#[method(Date, "ajd")]
fn astronomical_day(vm: &mut Vm, date: Gc<Date>) -> Result<Value> {
    as_days(vm, date.view(vm).universal().0, date.view(vm).universal().1 - DAY / 2, date.view(vm).nanosecond)
}

#[method(Date, "amjd")]
fn modified_astronomical_day(vm: &mut Vm, date: Gc<Date>) -> Result<Value> {
    as_days(vm, date.view(vm).universal().0 - 2_400_001, date.view(vm).universal().1, date.view(vm).nanosecond)
}

#[method(Date, "day_fraction")]
fn day_fraction(vm: &mut Vm, date: Gc<Date>) -> Result<Value> {
    let is_plain = date.view(vm).second == 0
        && date.view(vm).nanosecond == 0.into()
        && !vm.is_a(date.into(), vm.class(known_class!(DateTime)));
    if is_plain { Ok(0.into()) } else { as_days(vm, 0, date.view(vm).second.into(), date.view(vm).nanosecond) }
}

#[method(Date, ">>")]
fn months_later(vm: &mut Vm, date: Gc<Date>, months: Value) -> Result<Gc<Date>> {
    let civil = date.view(vm).civil();
    let total = vm.send(vm.value(civil.year * 12 + civil.month - 1), sym!("+"), &[months])?;
    let (year, month) = divide(vm, total, 12)?;
    if year.abs() > LAST_YEAR {
        return Err(out_of_range(vm));
    }
    let day = date.view(vm).calendar.last_not_after(year, vm.convert::<i64>(month)?.clamp(0, 11) + 1, civil.day);
    Ok(like(vm, date, Date { day, ..*date.view(vm) }))
}

#[method(Date, "<<")]
fn months_earlier(vm: &mut Vm, date: Gc<Date>, months: Value) -> Result<Gc<Date>> {
    let months = negated(vm, months)?;
    months_later(vm, date, months)
}

/// Asks the other side to coerce, if it can.
fn compare_coerced(vm: &mut Vm, date: Gc<Date>, operator: boule_vm::Symbol, other: Value) -> Result<Value> {
    let Some([left, right]) = coerced_pair(vm, date.into(), other, false)? else { return Ok(NIL) };
    vm.send(left, operator, &[right])
}

#[method(Date, "<=>")]
fn compare(vm: &mut Vm, date: Gc<Date>, other: Value) -> Result<Value> {
    match other
        .as_record::<Date>()
        .map(|other| (date.view(vm).universal().cmp(&other.view(vm).universal()), other.view(vm).nanosecond))
    {
        Some((Ordering::Equal, nanosecond)) if nanosecond != date.view(vm).nanosecond => {
            vm.send(date.view(vm).nanosecond, sym!("<=>"), &[nanosecond])
        }
        Some((order, _)) => Ok(vm.value(order)),
        None if vm.is_a(other, vm.class(Builtin::Numeric)) => {
            let own = astronomical_day(vm, date)?;
            vm.send(own, sym!("<=>"), &[other])
        }
        None => compare_coerced(vm, date, sym!("<=>"), other),
    }
}

#[method(Date, "===")]
fn is_same_day(vm: &mut Vm, date: Gc<Date>, other: Value) -> Result<Value> {
    match other.as_record::<Date>() {
        Some(other) => Ok((date.view(vm).day == other.view(vm).day).into()),
        None if vm.is_a(other, vm.class(Builtin::Numeric)) => {
            vm.send(vm.value(date.view(vm).day), sym!("=="), &[other])
        }
        None => compare_coerced(vm, date, sym!("=="), other),
    }
}

#[method(Date, "eql?")]
fn is_same_instant(vm: &mut Vm, date: Gc<Date>, other: Value) -> Result<bool> {
    Ok(other.as_record::<Date>().is_some() && compare(vm, date, other)? == 0.into())
}

#[method(Date, "hash")]
fn hash(vm: &Vm, date: Gc<Date>) -> i64 {
    let (day, second) = date.view(vm).universal();
    let parts = [day, second, date.view(vm).nanosecond.as_fixnum().unwrap_or(0)].map(i64::to_le_bytes);
    vm.hash_bytes(parts.as_flattened()) as i64 >> 1
}
