//! The `date` library: `Date` and `DateTime`, which are both an instant, an offset and a calendar.

mod arithmetic;
mod calendar;
mod creation;
mod strftime;
mod strptime;
mod zone;

use boule_system::time::{MONTHS, WEEKDAYS};
use boule_vm::{
    Builtin, Class, Encoding, Gc, Result, Str, Trace, Unwind, Value, Vm, class, known_class, method, record, setup, sym,
};
use calendar::{Calendar, Civil};

library!("date_core.so");

class!(Date < Object, allocator = allocate);
class!(DateTime < Date);
class!(Date::Error < ArgumentError);
setup!(define_constants);

const DAY: i64 = 86_400;
const BILLION: i64 = 1_000_000_000;

#[derive(Clone, Copy, Trace)]
pub struct Date {
    /// The local Julian day, and the seconds since its midnight.
    day: i64,
    second: i32,
    offset: i32,
    /// An Integer, or a Rational that is not one.
    nanosecond: Value,
    #[plain]
    calendar: Calendar,
}
record!(mut Date as "Date", Frozen);

impl Date {
    fn on(day: i64, calendar: Calendar) -> Self {
        Self { day, second: 0, offset: 0, nanosecond: 0.into(), calendar }
    }

    fn civil(&self) -> Civil {
        self.calendar.civil(self.day)
    }

    fn clock(&self) -> [i64; 3] {
        [self.second / 3600, self.second / 60 % 60, self.second % 60].map(i64::from)
    }

    /// The day and second in Greenwich.
    fn universal(&self) -> (i64, i64) {
        let second = i64::from(self.second - self.offset);
        (self.day + second.div_euclid(DAY), second.rem_euclid(DAY))
    }
}

fn allocate(vm: &Vm, class: Class) -> Value {
    Gc::new(vm, class, Date::on(0, Calendar::ITALY)).into()
}

/// Another of the same class.
fn like(vm: &Vm, model: Gc<Date>, date: Date) -> Gc<Date> {
    Gc::new(vm, vm.real_class_of(model.into()), date)
}

fn invalid(vm: &Vm, what: &str) -> Unwind {
    vm.error(known_class!(Date::Error), format!("invalid {what}"))
}

fn out_of_range(vm: &Vm) -> Unwind {
    vm.error(Builtin::RangeError, "date out of range")
}

/// A Rational, even if it is whole.
fn ratio(vm: &mut Vm, numerator: Value, denominator: i64) -> Result<Value> {
    vm.send(numerator, sym!("quo"), &[vm.value(denominator)])
}

fn define_constants(vm: &mut Vm) -> Result<()> {
    let class = vm.class(known_class!(Date));
    vm.include_module(class, vm.class(Builtin::Comparable));
    for (name, calendar) in [("ITALY", Calendar::ITALY), ("ENGLAND", Calendar::ENGLAND)] {
        vm.define_constant(class, name, vm.value(calendar.0 as i64));
    }
    for (name, calendar) in [("JULIAN", Calendar::JULIAN), ("GREGORIAN", Calendar::GREGORIAN)] {
        vm.define_constant(class, name, vm.value(calendar.0));
    }
    for (constant, names, blanks) in [("MONTHNAMES", &MONTHS[..], 1), ("DAYNAMES", &WEEKDAYS[..], 0)] {
        for (prefix, length) in [("", usize::MAX), ("ABBR_", 3)] {
            let text =
                |name: &&str| Some(vm.interned_string(&name.as_bytes()[..length.min(name.len())], Encoding::US_ASCII));
            let list =
                vm.value(std::iter::repeat_n(None::<Str>, blanks).chain(names.iter().map(text)).collect::<Vec<_>>());
            list.freeze();
            vm.define_constant(class, &format!("{prefix}{constant}"), list);
        }
    }
    Ok(())
}

#[method(Date, "initialize_copy", private, mutates)]
fn initialize_copy(vm: &Vm, copy: Gc<Date>, original: Gc<Date>) -> Gc<Date> {
    *copy.edit(vm) = *original.view(vm);
    copy
}

macro_rules! readers {
    ($($function:ident($($name:literal),+) -> $type:ty = |$date:ident| $body:expr;)*) => {$(
        #[method(Date, $($name),+)]
        fn $function(vm: &Vm, date: Gc<Date>) -> $type {
            let $date = date.view(vm);
            $body
        }
    )*};
}

readers! {
    julian_day("jd") -> i64 = |date| date.day;
    modified_julian_day("mjd") -> i64 = |date| date.day - 2_400_001;
    lilian_day("ld") -> i64 = |date| date.day - 2_299_160;
    year("year") -> i64 = |date| date.civil().year;
    month("mon", "month") -> i64 = |date| date.civil().month;
    day_of_month("mday", "day") -> i64 = |date| date.civil().day;
    day_of_year("yday") -> i64 = |date| date.calendar.day_of_year(date.day);
    day_of_week("wday") -> i64 = |date| calendar::weekday(date.day);
    commercial_year("cwyear") -> i64 = |date| date.calendar.commercial(date.day)[0];
    commercial_week("cweek") -> i64 = |date| date.calendar.commercial(date.day)[1];
    commercial_day("cwday") -> i64 = |date| date.calendar.commercial(date.day)[2];
    is_julian("julian?") -> bool = |date| date.calendar.is_julian(date.day);
    is_gregorian("gregorian?") -> bool = |date| !date.calendar.is_julian(date.day);
    is_leap("leap?") -> bool = |date| date.calendar.day_of_civil(date.civil().year, 2, 29).is_some();
    start("start") -> f64 = |date| date.calendar.0;
    offset_seconds("__offset") -> i32 = |date| date.offset;
    second_of_day("__second_of_day") -> i32 = |date| date.second;
    nanosecond("__nanosecond") -> Value = |date| date.nanosecond;
    universal("__universal") -> [i64; 2] = |date| date.universal().into();
}

#[method(DateTime, "hour")]
fn hour(vm: &Vm, date: Gc<Date>) -> i64 {
    date.view(vm).clock()[0]
}

#[method(DateTime, "min", "minute")]
fn minute(vm: &Vm, date: Gc<Date>) -> i64 {
    date.view(vm).clock()[1]
}

#[method(DateTime, "sec", "second")]
fn second(vm: &Vm, date: Gc<Date>) -> i64 {
    date.view(vm).clock()[2]
}

#[method(Date, "hour", "min", "minute", "sec", "second", private)]
fn no_time(_: &Vm, _: Value) -> i64 {
    0
}

#[method(Date, "to_date")]
fn to_date(_: &Vm, date: Value) -> Value {
    date
}

#[method(DateTime, "to_date")]
fn without_time(vm: &Vm, date: Gc<Date>) -> Gc<Date> {
    Gc::new(vm, vm.class(known_class!(Date)), Date::on(date.view(vm).day, date.view(vm).calendar))
}

#[method(Date, "to_datetime")]
fn at_midnight(vm: &Vm, date: Gc<Date>) -> Gc<Date> {
    Gc::new(vm, vm.class(known_class!(DateTime)), Date::on(date.view(vm).day, date.view(vm).calendar))
}

#[method(DateTime, "to_datetime")]
fn to_datetime(_: &Vm, date: Value) -> Value {
    date
}

/// Runs the block without letting its matches change the program's `$~`.
#[method(Date, "__matching", singleton)]
fn matching(vm: &mut Vm, _: Value, block: boule_vm::Block) -> Result<Value> {
    let last_match = vm.last_match();
    let result = vm.call_block(block, &[]);
    vm.set_last_match(last_match);
    result
}
