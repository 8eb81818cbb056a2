//! Reading a Time's fields.

use super::calendar::Civil;
use super::{Time, exact, leap};
use boule_vm::{Result, Value, Vm, method};
use dashu_int::IBig;
use dashu_ratio::RBig;

impl Time {
    /// The reading, and the years to add to its own if they are too many for it.
    pub(super) fn reading(self, vm: &Vm) -> (Civil, IBig) {
        let (instant, zone) = (self.instant(vm), self.zone(vm));
        let (leaps, is_leap_second) =
            if leap::are_counted() { leap::until(&instant.whole_seconds()) } else { (0, false) };
        let (civil, years) = match instant.seconds.as_fixnum().filter(|_| zone.excess.is_none()) {
            Some(seconds) => (Civil::at(seconds + i64::from(zone.offset) - leaps), IBig::ZERO),
            None => Civil::in_any_era(&((instant.exact() + zone.exact_offset()).floor() - leaps)),
        };
        (Civil { is_leap_second, ..civil }, years)
    }

    /// The fraction of a second that the local clock shows.
    pub(super) fn shown_subsecond(self, vm: &Vm) -> RBig {
        (self.instant(vm).subsecond() + exact::load(self.zone(vm).excess)).fract()
    }
}

macro_rules! fields {
    ($($function:ident $($name:literal)+: |$civil:ident| -> $result:ty = $body:expr;)*) => {$(
        #[method(Time, $($name),+)]
        fn $function(vm: &Vm, time: Time) -> $result {
            let ($civil, _) = time.reading(vm);
            $body
        }
    )*};
}

fields! {
    second "sec": |civil| -> i64 = civil.clock()[2];
    minute "min": |civil| -> i64 = civil.clock()[1];
    hour "hour": |civil| -> i64 = civil.clock()[0];
    day "day" "mday": |civil| -> i64 = civil.day;
    month "month" "mon": |civil| -> i64 = civil.month;
    weekday "wday": |civil| -> i64 = civil.weekday;
    day_of_year "yday": |civil| -> i64 = civil.day_of_year;
    is_sunday "sunday?": |civil| -> bool = civil.weekday == 0;
    is_monday "monday?": |civil| -> bool = civil.weekday == 1;
    is_tuesday "tuesday?": |civil| -> bool = civil.weekday == 2;
    is_wednesday "wednesday?": |civil| -> bool = civil.weekday == 3;
    is_thursday "thursday?": |civil| -> bool = civil.weekday == 4;
    is_friday "friday?": |civil| -> bool = civil.weekday == 5;
    is_saturday "saturday?": |civil| -> bool = civil.weekday == 6;
}

#[method(Time, "year")]
fn year(vm: &Vm, time: Time) -> IBig {
    let (civil, years) = time.reading(vm);
    years + civil.year
}

#[method(Time, "to_a")]
fn to_a(vm: &Vm, time: Time) -> [Value; 10] {
    let (civil, years) = time.reading(vm);
    let [hour, minute, second] = civil.clock().map(Value::small);
    let [day, month, weekday, day_of_year] =
        [civil.day, civil.month, civil.weekday, civil.day_of_year].map(Value::small);
    let (year, zone) = (vm.value(years + civil.year), super::zone::zone_name(vm, time));
    [second, minute, hour, day, month, year, weekday, day_of_year, time.zone(vm).is_dst.into(), zone]
}

#[method(Time, "to_i", "tv_sec")]
fn to_i(vm: &Vm, time: Time) -> Value {
    time.instant(vm).seconds
}

#[method(Time, "nsec", "tv_nsec")]
fn nanoseconds(vm: &Vm, time: Time) -> u32 {
    time.instant(vm).nanoseconds
}

#[method(Time, "usec", "tv_usec")]
fn microseconds(vm: &Vm, time: Time) -> u32 {
    time.instant(vm).nanoseconds / 1000
}

#[method(Time, "subsec")]
fn subsecond(vm: &mut Vm, time: Time) -> Result<Value> {
    exact::to_simplest(vm, &time.instant(vm).subsecond())
}

#[method(Time, "to_r")]
fn to_r(vm: &mut Vm, time: Time) -> Result<Value> {
    exact::to_rational(vm, &time.instant(vm).exact())
}
