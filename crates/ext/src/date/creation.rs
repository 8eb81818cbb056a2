//! Making dates from their parts, and asking whether parts would make one.

use super::calendar::{Calendar, LAST_DAY, LAST_YEAR};
use super::{DAY, Date, arithmetic, invalid, like, out_of_range, ratio, zone};
use boule_vm::{Builtin, Class, Gc, Rest, Result, Value, Vm, known_class, method, sym};

/// A way of naming a day.
#[derive(Clone, Copy)]
enum Form {
    JulianDay,
    Ordinal,
    Civil,
    Commercial,
}

impl Form {
    /// The name and default of each part.
    fn parts(self) -> &'static [(&'static str, i64)] {
        match self {
            Self::JulianDay => &[("jd", 0)],
            Self::Ordinal => &[("year", -4712), ("yday", 1)],
            Self::Civil => &[("year", -4712), ("month", 1), ("day", 1)],
            Self::Commercial => &[("year", -4712), ("cweek", 1), ("cwday", 1)],
        }
    }

    fn day(self, vm: &Vm, calendar: Calendar, parts: &[i64]) -> Result<Option<i64>> {
        if parts[0].unsigned_abs() > if let Self::JulianDay = self { LAST_DAY } else { LAST_YEAR } as u64 {
            return Err(out_of_range(vm));
        }
        Ok(match self {
            Self::JulianDay => Some(parts[0]),
            Self::Ordinal => calendar.day_of_ordinal(parts[0], parts[1]),
            Self::Civil => calendar.day_of_civil(parts[0], parts[1], parts[2]),
            Self::Commercial => calendar.day_of_commercial(parts[0], parts[1], parts[2]),
        })
    }
}

/// Each part of a time, and how many of it make a day.
const CLOCK: [(&str, i64); 3] = [("hour", 24), ("minute", 1440), ("second", DAY)];

fn ignore(vm: &mut Vm, what: &str) -> Result<()> {
    if vm.is_verbose() { vm.warn(format!("invalid {what} is ignored")) } else { Ok(()) }
}

fn calendar_from(vm: &mut Vm, start: Option<Value>) -> Result<Calendar> {
    let Some(start) = start else { return Ok(Calendar::ITALY) };
    match Calendar::new(vm.convert(start)?) {
        Some(calendar) => Ok(calendar),
        None => ignore(vm, "start").map(|()| Calendar::ITALY),
    }
}

/// From a fraction of a day, or a zone.
fn offset_from(vm: &mut Vm, offset: Option<Value>) -> Result<i32> {
    let Some(offset) = offset else { return Ok(0) };
    let seconds = match offset.as_string() {
        Some(zone) => {
            zone::offset_of(zone.bytes(vm)).filter(|(seconds, by)| seconds % by == 0).map(|(seconds, by)| seconds / by)
        }
        None if offset.as_float().is_some_and(|float| !float.is_finite()) => None,
        None => {
            arithmetic::expect_numeric(vm, offset)?;
            let exact = vm.send(offset, sym!("to_r"), &[])?;
            if !exact.is_integer() && !vm.is_a(exact, vm.class(Builtin::Rational)) {
                return Err(vm.wrong_type(exact, "Rational"));
            }
            let seconds = vm.send(exact, sym!("*"), &[vm.value(DAY)])?;
            vm.send(seconds, sym!("round"), &[])?.as_fixnum()
        }
    };
    match seconds.filter(|seconds| seconds.abs() <= DAY) {
        Some(seconds) => Ok(seconds as i32),
        None => ignore(vm, "offset").map(|()| 0),
    }
}

/// A part's whole number and, if it `may_have_fraction` and has one, that.
fn split(vm: &mut Vm, part: Value, name: &str, may_have_fraction: bool) -> Result<(i64, Option<Value>)> {
    if let Some(whole) = part.as_fixnum() {
        return Ok((whole, None));
    }
    if !vm.is_a(part, vm.class(Builtin::Numeric)) {
        return Err(vm.error(Builtin::TypeError, format!("invalid {name} (not numeric)")));
    }
    if !may_have_fraction {
        return Ok((vm.convert(part)?, None));
    }
    let (whole, fraction) = (vm.send(part, sym!("div"), &[1.into()])?, vm.send(part, sym!("%"), &[1.into()])?);
    Ok((vm.convert(whole)?, (!vm.equal(fraction, 0.into())?).then_some(fraction)))
}

/// The arguments are the day's parts, then if it `has_time` the time's parts and the offset, then the reform.
fn build(vm: &mut Vm, form: Form, has_time: bool, arguments: &[Value]) -> Result<Date> {
    let (day_parts, clock) = (form.parts(), &CLOCK[..if has_time { 3 } else { 0 }]);
    let numbers = day_parts.len() + clock.len();
    vm.check_arity(arguments.len(), 0, numbers + usize::from(has_time) + 1)?;
    let calendar = calendar_from(vm, arguments.get(numbers + usize::from(has_time)).copied())?;
    let offset = if has_time { offset_from(vm, arguments.get(numbers).copied())? } else { 0 };

    let (mut parts, mut extra) = ([0; 6], None);
    let day_parts_per_day = day_parts.iter().map(|&(name, default)| (name, default, 1));
    let described = day_parts_per_day.chain(clock.iter().map(|&(name, per_day)| (name, 0, per_day)));
    for (index, (name, default, per_day)) in described.enumerate() {
        let given =
            arguments.get(index).map(|&part| split(vm, part, name, index + 1 >= day_parts.len())).transpose()?;
        let (whole, fraction) = given.unwrap_or((default, None));
        parts[index] = whole;
        if let Some(fraction) = fraction.filter(|_| has_time || !matches!(form, Form::Civil)) {
            if index + 1 < arguments.len().min(numbers) {
                return Err(invalid(vm, "fraction"));
            }
            extra = Some(ratio(vm, fraction, per_day)?);
        }
    }
    let (day, second) = (form.day(vm, calendar, &parts)?, second_of_day(&parts[day_parts.len()..]));
    let (day, second) = day.zip(second).ok_or_else(|| invalid(vm, "date"))?;
    let date = Date { second: (second % DAY) as i32, offset, ..Date::on(day + second / DAY, calendar) };
    extra.map_or(Ok(date), |days| arithmetic::later(vm, date, days))
}

/// A negative part counts from the end, and 24:00:00 is the next midnight.
fn second_of_day(clock: &[i64]) -> Option<i64> {
    let wrap = |part: i64, count: i64| {
        Some(if part < 0 { part + count } else { part }).filter(|part| (0..count).contains(part))
    };
    match clock[..3] {
        [24, 0, 0] => Some(DAY),
        _ => Some(wrap(clock[0], 24)? * 3600 + wrap(clock[1], 60)? * 60 + wrap(clock[2], 60)?),
    }
}

macro_rules! constructors {
    ($($function:ident: $class:ident $name:literal = $form:ident, $has_time:literal;)*) => {$(
        #[method($class, $name, singleton)]
        fn $function(vm: &mut Vm, class: Class, arguments: Rest<'_>) -> Result<Gc<Date>> {
            let date = build(vm, Form::$form, $has_time, &arguments)?;
            Ok(Gc::new(vm, class, date))
        }
    )*};
}

constructors! {
    date_of_julian_day: Date "jd" = JulianDay, false;
    date_of_ordinal: Date "ordinal" = Ordinal, false;
    date_of_civil: Date "civil" = Civil, false;
    date_of_commercial: Date "commercial" = Commercial, false;
    time_of_julian_day: DateTime "jd" = JulianDay, true;
    time_of_ordinal: DateTime "ordinal" = Ordinal, true;
    time_of_civil: DateTime "civil" = Civil, true;
    time_of_commercial: DateTime "commercial" = Commercial, true;
}

#[method(Date, "initialize", private, mutates)]
fn initialize(vm: &mut Vm, date: Gc<Date>, arguments: Rest<'_>) -> Result<Gc<Date>> {
    let built = build(vm, Form::Civil, vm.is_a(date.into(), vm.class(known_class!(DateTime))), &arguments)?;
    *date.edit(vm) = built;
    Ok(date)
}

/// The day that these parts name, followed perhaps by the reform.
fn find_day(vm: &mut Vm, form: Form, arguments: &[Value]) -> Result<Option<i64>> {
    let count = form.parts().len();
    vm.check_arity(arguments.len(), count, count + 1)?;
    let mut parts = [0; 3];
    for (part, &given) in parts.iter_mut().zip(&arguments[..count]) {
        if !given.is_fixnum() && !vm.responds_to(given, sym!("to_int"), false)? {
            return Ok(None);
        }
        *part = vm.convert(given)?;
    }
    let calendar = calendar_from(vm, arguments.get(count).copied())?;
    form.day(vm, calendar, &parts)
}

#[method(Date, "valid_civil?", "valid_date?", singleton)]
fn is_valid_civil(vm: &mut Vm, _: Value, arguments: Rest<'_>) -> Result<bool> {
    Ok(find_day(vm, Form::Civil, &arguments)?.is_some())
}

#[method(Date, "valid_ordinal?", singleton)]
fn is_valid_ordinal(vm: &mut Vm, _: Value, arguments: Rest<'_>) -> Result<bool> {
    Ok(find_day(vm, Form::Ordinal, &arguments)?.is_some())
}

#[method(Date, "valid_commercial?", singleton)]
fn is_valid_commercial(vm: &mut Vm, _: Value, arguments: Rest<'_>) -> Result<bool> {
    Ok(find_day(vm, Form::Commercial, &arguments)?.is_some())
}

#[method(Date, "__civil_day", singleton)]
fn civil_day(vm: &mut Vm, _: Value, arguments: Rest<'_>) -> Result<Option<i64>> {
    find_day(vm, Form::Civil, &arguments)
}

#[method(Date, "__ordinal_day", singleton)]
fn ordinal_day(vm: &mut Vm, _: Value, arguments: Rest<'_>) -> Result<Option<i64>> {
    find_day(vm, Form::Ordinal, &arguments)
}

#[method(Date, "__commercial_day", singleton)]
fn commercial_day(vm: &mut Vm, _: Value, arguments: Rest<'_>) -> Result<Option<i64>> {
    find_day(vm, Form::Commercial, &arguments)
}

#[method(Date, "__numbered_week_day", singleton)]
fn numbered_week_day(
    vm: &mut Vm,
    _: Value,
    year: i64,
    week: i64,
    days: i64,
    first: bool,
    start: Value,
) -> Result<Option<i64>> {
    let year = Some(year).filter(|year| year.unsigned_abs() <= LAST_YEAR as u64).ok_or_else(|| out_of_range(vm))?;
    Ok(calendar_from(vm, Some(start))?.day_of_numbered_week(year, week, days, first.into()))
}

#[method(Date, "__week_number")]
fn week_number(vm: &Vm, date: Gc<Date>, starts_on_monday: bool) -> i64 {
    date.view(vm).calendar.week_number(date.view(vm).day, starts_on_monday.into())
}

/// Sets all of a date from a local day, the second and nanosecond in it, and an offset in seconds.
#[method(Date, "__assign", mutates)]
fn assign(
    vm: &mut Vm,
    date: Gc<Date>,
    day: i64,
    second: i64,
    nanosecond: Value,
    offset: Value,
    start: Value,
) -> Result<Gc<Date>> {
    let calendar = calendar_from(vm, Some(start))?;
    let offset = match vm.convert::<i64>(offset)? {
        offset if offset.unsigned_abs() <= DAY as u64 => offset as i32,
        _ => ignore(vm, "offset").map(|()| 0)?,
    };
    let assigned = arithmetic::shifted(vm, Date { offset, ..Date::on(0, calendar) }, day, second, nanosecond)?;
    *date.edit(vm) = assigned;
    Ok(date)
}

#[method(Date, "new_start")]
fn new_start(vm: &mut Vm, date: Gc<Date>, start: Option<Value>) -> Result<Gc<Date>> {
    let calendar = calendar_from(vm, start)?;
    Ok(like(vm, date, Date { calendar, ..*date.view(vm) }))
}

#[method(DateTime, "new_offset")]
fn new_offset(vm: &mut Vm, date: Gc<Date>, offset: Option<Value>) -> Result<Gc<Date>> {
    let offset = offset_from(vm, offset)?;
    let moved = arithmetic::shifted(
        vm,
        Date { offset, ..*date.view(vm) },
        0,
        (offset - date.view(vm).offset).into(),
        0.into(),
    )?;
    Ok(like(vm, date, moved))
}
