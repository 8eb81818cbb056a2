//! Making Times from the clock, from numbers and from calendar fields.

use super::calendar::midnight;
use super::zone::{Place, Zone};
use super::{BILLION, Instant, State, Time, exact, leap, parse};
use boule_core::protocol::arguments::to_int;
use boule_vm::Builtin::{ArgumentError, TypeError};
use boule_vm::{Class, Gc, Keywords, NIL, Nilable, Rest, Result, Symbol, Value, Vm, method, sym};
use dashu_int::IBig;
use dashu_ratio::RBig;

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

/// What a clock and a calendar show, somewhere.
pub struct Reading {
    pub year: IBig,
    /// Month, day, hour, minute and second.
    pub fields: [i64; 5],
    pub subsecond: RBig,
    pub prefers_dst: Option<bool>,
}

/// A String stands for its decimal number.
fn decimal(vm: &mut Vm, value: Value) -> Result<Value> {
    if value.as_string().is_none() {
        return Ok(value);
    }
    vm.send(vm.class(boule_vm::Builtin::Kernel).into(), sym!("Integer"), &[value, 10.into()])
}

fn field(vm: &mut Vm, value: Value, default: i64, limit: i64) -> Result<i64> {
    let Some(value) = value.non_nil() else { return Ok(default) };
    let number = decimal(vm, value).and_then(|value| to_int(vm, value))?.into();
    if (0..limit).contains(&number) { Ok(number) } else { Err(vm.error(ArgumentError, "argument out of range")) }
}

fn month(vm: &mut Vm, value: Value) -> Result<i64> {
    let Some(name) = (if value.is_immediate() { None } else { vm.try_to_string(value)? }) else {
        return field(vm, value, 1, 16);
    };
    match MONTHS.iter().position(|month| month.as_bytes()[..3].eq_ignore_ascii_case(name.bytes(vm))) {
        Some(index) => Ok(index as i64 + 1),
        None => field(vm, name.into(), 1, 16),
    }
}

/// A fraction of a second in nanoseconds, if it is a whole number of them.
fn whole_nanoseconds(fraction: &RBig) -> Option<u32> {
    let (numerator, denominator) =
        (u32::try_from(fraction.numerator()).ok()?, u32::try_from(fraction.denominator()).ok()?);
    (numerator < denominator && (BILLION as u32).is_multiple_of(denominator))
        .then(|| numerator * (BILLION as u32 / denominator))
}

impl Reading {
    /// From the year down to the second, and perhaps microseconds.
    fn from_values(vm: &mut Vm, values: &[Value]) -> Result<Self> {
        let value = |index: usize| values.get(index).copied().unwrap_or(NIL);
        let year = decimal(vm, value(0)).and_then(|year| vm.convert(year))?;
        let (month, day) = (month(vm, value(1))?, field(vm, value(2), 1, 32)?);
        let (hour, minute) = (field(vm, value(3), 0, 32)?, field(vm, value(4), 0, 64)?);
        let (mut second, mut subsecond) = (value(5), RBig::ZERO);
        if let Some(microseconds) = value(6).non_nil() {
            let microseconds = decimal(vm, microseconds)?;
            subsecond = match microseconds.as_fixnum() {
                Some(count) => exact::ratio(count, 1_000_000),
                None => exact::from_value(vm, microseconds)? / IBig::from(1_000_000),
            };
        } else if !second.is_nil() && !second.is_fixnum() && second.as_string().is_none() {
            let exact = exact::from_value(vm, second)?;
            (second, subsecond) = (vm.big_integer(&exact.floor()), &exact - exact.floor());
        }
        let fields = [month, day, hour, minute, field(vm, second, 0, 64)?];
        Ok(Self { year, fields, subsecond, prefers_dst: None })
    }

    fn locate(self, vm: &mut Vm, zone: Zone) -> Result<State> {
        let [month, day, hour, minute, second] = self.fields;
        let nanoseconds = whole_nanoseconds(&self.subsecond);
        let checks = [
            ("mon", (1..=12).contains(&month)),
            ("mday", (1..=31).contains(&day)),
            ("hour", hour <= 24),
            ("min", minute <= if hour == 24 { 0 } else { 59 }),
            ("sec", second <= if hour == 24 { 0 } else { 60 }),
            ("subsecx", nanoseconds.is_some() || self.subsecond >= RBig::ZERO && self.subsecond < RBig::ONE),
        ];
        if let Some((name, _)) = checks.iter().find(|(_, is_valid)| !is_valid) {
            return Err(vm.error(ArgumentError, format!("{name} out of range")));
        }
        let reading = midnight(&self.year, month, day) + (hour * 3600 + minute * 60 + second);
        let found = match zone.place {
            Place::Unresolved => Zone::local_showing(&reading, self.prefers_dst),
            Place::Object => zone.consult(vm, sym!("__offset_showing"), vm.big_integer(&reading))?,
            _ => zone,
        };
        let leaps = if leap::are_counted() { leap::before(&(&reading - found.offset), second == 60) } else { 0 };
        let reading = reading + leaps;
        let instant = match nanoseconds.filter(|_| found.excess.is_none()) {
            Some(nanoseconds) => {
                Instant { seconds: vm.big_integer(&(reading - found.offset)), nanoseconds, excess: None }
            }
            None => Instant::exactly(vm, &(self.subsecond + reading - found.exact_offset())),
        };
        Ok(State {
            instant,
            zone: if found.place == Place::Local { Zone::local_at(&instant.whole_seconds()) } else { found },
        })
    }
}

fn present(vm: &Vm) -> Instant {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it only writes the `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_REALTIME, &raw mut time) };
    Instant::whole(vm, time.tv_sec, time.tv_nsec)
}

#[method(Time, "now", singleton)]
fn now(vm: &mut Vm, class: Class, keywords: Keywords<'_>) -> Result<Time> {
    let instant = present(vm);
    if keywords.is_empty() {
        return Ok(Time::new(vm, class, instant, Zone::LOCAL));
    }
    let [zone] = keywords.take(vm, [sym!("in")])?;
    let zone = Zone::for_instant(vm, class, zone.unwrap_or(NIL), instant)?;
    Ok(Time::new(vm, class, instant, zone))
}

#[method(Time, "initialize", private, returns_self, mutates)]
fn initialize(vm: &mut Vm, time: Gc<State>, values: Rest<'_>, keywords: Keywords<'_>) -> Result<()> {
    vm.check_arity(values.len(), 0, 7)?;
    let [keyword_zone, precision] = keywords.take(vm, [sym!("in"), sym!("precision")])?;
    if !time.view(vm).instant.seconds.is_nil() {
        return Err(vm.error(TypeError, "already initialized Time"));
    }
    let mut zone = match (values.get(6).and_then(|zone| zone.non_nil()), keyword_zone.and_then(Value::non_nil)) {
        (Some(_), Some(_)) => {
            return Err(vm.error(ArgumentError, "timezone argument given as positional and keyword arguments"));
        }
        (positional, keyword) => positional.or(keyword).unwrap_or(NIL),
    };
    let class = vm.real_class_of(time.into());
    let mut reading = match *values {
        [] => {
            let instant = present(vm);
            let zone = Zone::for_instant(vm, class, zone, instant)?;
            *time.edit(vm) = State { instant, zone };
            return Ok(());
        }
        [text] if let Some(text) = text.as_string() => {
            let Nilable::<i64>(precision) = vm.convert(precision.unwrap_or(9.into()))?;
            let (reading, written_zone) = parse::parse(vm, text, precision.and_then(|digits| digits.try_into().ok()))?;
            zone = written_zone.map_or(zone, Value::from);
            reading
        }
        _ => Reading::from_values(vm, &values[..values.len().min(6)])?,
    };
    if zone == sym!("dst").into() || zone == sym!("std").into() {
        (reading.prefers_dst, zone) = (Some(zone == sym!("dst").into()), NIL);
    }
    let zone = Zone::from_argument(vm, class, zone, sym!("local_to_utc"))?;
    let state = reading.locate(vm, zone)?;
    *time.edit(vm) = state;
    Ok(())
}

fn from_fields(vm: &mut Vm, class: Class, values: &[Value], zone: Zone) -> Result<Gc<State>> {
    let reading = match *values {
        [second, minute, hour, day, month, year, _, _, is_dst, _] => Reading {
            prefers_dst: Some(is_dst.is_truthy()),
            ..Reading::from_values(vm, &[year, month, day, hour, minute, second])?
        },
        _ => {
            vm.check_arity(values.len(), 1, 8)?;
            Reading::from_values(vm, if values.len() == 8 { &values[..6] } else { values })?
        }
    };
    reading.locate(vm, zone).map(|state| Gc::new(vm, class, state))
}

#[method(Time, "utc", "gm", singleton)]
fn utc(vm: &mut Vm, class: Class, values: Rest<'_>) -> Result<Gc<State>> {
    from_fields(vm, class, &values, Zone::UTC)
}

#[method(Time, "local", "mktime", singleton)]
fn local(vm: &mut Vm, class: Class, values: Rest<'_>) -> Result<Gc<State>> {
    from_fields(vm, class, &values, Zone::LOCAL)
}

fn nanoseconds_per(vm: &mut Vm, unit: Option<Value>) -> Result<i64> {
    let Some(unit) = unit else { return Ok(1000) };
    match unit.as_symbol().map(Symbol::bytes) {
        Some(b"millisecond") => Ok(1_000_000),
        Some(b"usec" | b"microsecond") => Ok(1000),
        Some(b"nsec" | b"nanosecond") => Ok(1),
        _ => Err(vm.to_s(unit).map(|unit| vm.error(ArgumentError, format!("unexpected unit: {}", unit.text(vm))))?),
    }
}

#[method(Time, "at", "__at", singleton)]
fn at(
    vm: &mut Vm,
    class: Class,
    time: Value,
    fraction: Option<Value>,
    unit: Option<Value>,
    keywords: Keywords<'_>,
) -> Result<Time> {
    let [zone] = keywords.take(vm, [sym!("in")])?;
    let (scale, source) = (nanoseconds_per(vm, unit)?, Time::of(vm, time)?.filter(|_| fraction.is_none()));
    let fraction = fraction.unwrap_or(0.into());
    let instant = match (source, time.as_fixnum(), fraction.as_fixnum().and_then(|count| count.checked_mul(scale))) {
        (Some(source), ..) => source.instant(vm),
        (_, Some(seconds), Some(nanoseconds)) => Instant::whole(vm, seconds, nanoseconds),
        _ => {
            let (seconds, fraction) = (exact::from_value(vm, time)?, exact::from_value(vm, fraction)?);
            Instant::exactly(vm, &(seconds + fraction / IBig::from(BILLION / scale)))
        }
    };
    let zone = match (zone.and_then(Value::non_nil), source) {
        (None, Some(source)) => source.0.view(vm).zone.at(vm, instant)?,
        (zone, _) => Zone::for_instant(vm, class, zone.unwrap_or(NIL), instant)?,
    };
    Ok(Time::new(vm, class, instant, zone))
}
