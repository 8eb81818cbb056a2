//! Adding, subtracting, rounding and comparing Times.

use super::{BILLION, Instant, Time, exact};
use boule_vm::Builtin::{ArgumentError, TypeError};
use boule_vm::{Nilable, Result, Value, Vm, known_class, method, sym};
use dashu_int::IBig;
use dashu_ratio::RBig;
use std::cmp::Ordering;

/// More decimals than this would only use up memory.
const MOST_DIGITS: i64 = 1 << 20;

fn moved(vm: &mut Vm, time: Time, instant: Instant) -> Result<Time> {
    let zone = time.0.view(vm).zone.at(vm, instant)?;
    Ok(Time::new(vm, vm.class(known_class!(Time)), instant, zone))
}

fn shifted(vm: &mut Vm, time: Time, seconds: Value, sign: i64) -> Result<Time> {
    let start = time.instant(vm);
    let instant = match (start.seconds.as_fixnum(), seconds.as_fixnum()) {
        (Some(whole), Some(seconds)) => Instant { seconds: vm.integer(whole + sign * seconds), ..start },
        _ => exact::from_value(vm, seconds)
            .map(|seconds| Instant::exactly(vm, &(start.exact() + seconds * IBig::from(sign))))?,
    };
    moved(vm, time, instant)
}

#[method(Time, "+")]
fn add(vm: &mut Vm, time: Time, seconds: Value) -> Result<Time> {
    if Time::of(vm, seconds)?.is_some() {
        return Err(vm.error(TypeError, "time + time?"));
    }
    shifted(vm, time, seconds, 1)
}

fn as_seconds(nanoseconds: i128) -> f64 {
    nanoseconds as f64 / BILLION as f64
}

fn total_nanoseconds(instant: Instant) -> Option<i128> {
    instant.plain().map(|(seconds, nanoseconds)| i128::from(seconds) * i128::from(BILLION) + i128::from(nanoseconds))
}

#[method(Time, "-")]
fn subtract(vm: &mut Vm, time: Time, other: Value) -> Result<Value> {
    let Some(other) = Time::of(vm, other)? else { return shifted(vm, time, other, -1).map(|time| vm.value(time)) };
    Ok(vm.float(match (total_nanoseconds(time.instant(vm)), total_nanoseconds(other.instant(vm))) {
        (Some(left), Some(right)) => as_seconds(left - right),
        _ => (time.instant(vm).exact() - other.instant(vm).exact()).to_f64().value(),
    }))
}

#[method(Time, "to_f")]
fn to_f(vm: &Vm, time: Time) -> f64 {
    match time.instant(vm).plain() {
        // The fraction's own rounding error is far below the sum's last place, and cannot cross a tie.
        Some((seconds @ 0x40_0000..0x1_0000_0000_0000, nanoseconds)) => seconds as f64 + as_seconds(nanoseconds.into()),
        _ => time.instant(vm).exact().to_f64().value(),
    }
}

fn rounded(vm: &mut Vm, time: Time, digits: Option<Nilable<i64>>, round: fn(&RBig) -> IBig) -> Result<Time> {
    let digits = digits.and_then(|digits| digits.0).unwrap_or(0).min(MOST_DIGITS);
    let scale = exact::power_of_ten(digits.try_into().map_err(|_| vm.error(ArgumentError, "negative ndigits given"))?);
    let instant = Instant::exactly(vm, &(RBig::from(round(&(time.instant(vm).exact() * &scale))) / scale));
    moved(vm, time, instant)
}

#[method(Time, "round")]
fn round(vm: &mut Vm, time: Time, digits: Option<Nilable<i64>>) -> Result<Time> {
    rounded(vm, time, digits, |units| (units + RBig::ONE / IBig::from(2)).floor())
}

#[method(Time, "floor")]
fn floor(vm: &mut Vm, time: Time, digits: Option<Nilable<i64>>) -> Result<Time> {
    rounded(vm, time, digits, RBig::floor)
}

#[method(Time, "ceil")]
fn ceil(vm: &mut Vm, time: Time, digits: Option<Nilable<i64>>) -> Result<Time> {
    rounded(vm, time, digits, RBig::ceil)
}

fn order(left: Instant, right: Instant) -> Ordering {
    match (left.plain(), right.plain()) {
        (Some(left), Some(right)) => left.cmp(&right),
        _ => left.exact().cmp(&right.exact()),
    }
}

#[method(Time, "<=>")]
fn compare(vm: &mut Vm, time: Time, other: Value) -> Result<Value> {
    match Time::of(vm, other)? {
        Some(other) => Ok(vm.value(order(time.instant(vm), other.instant(vm)))),
        None => vm.send(time.0.into(), sym!("__compare_reversed"), &[other]),
    }
}

#[method(Time, "eql?")]
fn is_eql(vm: &mut Vm, time: Time, other: Value) -> Result<bool> {
    Ok(Time::of(vm, other)?.is_some_and(|other| order(time.instant(vm), other.instant(vm)).is_eq()))
}

#[method(Time, "hash")]
fn hash(vm: &mut Vm, time: Time) -> Result<Value> {
    let instant = time.instant(vm);
    let folded = instant
        .seconds
        .as_fixnum()
        .map(|seconds| (seconds.wrapping_mul(BILLION) >> 2) ^ i64::from(instant.nanoseconds));
    vm.send(folded.map_or(instant.seconds, Value::small), sym!("hash"), &[])
}
