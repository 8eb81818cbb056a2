//! Time's primitives: the calendar and the local zone. `time.rb` keeps the instant, with any precision.

mod strftime;

use boule_vm::Builtin::RangeError;
use boule_vm::{Result, Value, Vm, class, method};
use std::ffi::CStr;

class!(Time < Object);

const DAY: i64 = 86_400;
/// The calendar repeats every 400 years.
const DAYS_PER_ERA: i64 = 146_097;
/// From 1 March of the year 0 to 1 January 1970.
const EPOCH_DAY: i64 = 719_468;

/// Days since 1970. Years are counted from March here, which puts the leap day last.
fn day_number(year: i64, month: i64, day: i64) -> i64 {
    let (year, month) = if month < 3 { (year - 1, month + 9) } else { (year, month - 3) };
    let year_of_era = year.rem_euclid(400);
    let day_of_era = year_of_era * 365 + year_of_era / 4 - year_of_era / 100 + (153 * month + 2) / 5 + day - 1;
    year.div_euclid(400) * DAYS_PER_ERA + day_of_era - EPOCH_DAY
}

/// A reading of the calendar and the clock.
#[derive(Clone, Copy)]
struct Civil {
    year: i64,
    month: i64,
    day: i64,
    second_of_day: i64,
    /// From 0 for Sunday.
    weekday: i64,
    /// From 1.
    day_of_year: i64,
}

impl Civil {
    fn at(seconds: i64) -> Self {
        let days = seconds.div_euclid(DAY);
        let estimate = 1970 + (days * 400).div_euclid(DAYS_PER_ERA);
        let year = (estimate - 1..=estimate + 1).rfind(|&year| day_number(year, 1, 1) <= days).unwrap_or(estimate);
        let month = (1..=12).rfind(|&month| day_number(year, month, 1) <= days).unwrap_or(1);
        Self {
            year,
            month,
            day: days - day_number(year, month, 1) + 1,
            second_of_day: seconds.rem_euclid(DAY),
            weekday: (days + 4).rem_euclid(7),
            day_of_year: days - day_number(year, 1, 1) + 1,
        }
    }

    fn clock(self) -> [i64; 3] {
        [self.second_of_day / 3600, self.second_of_day / 60 % 60, self.second_of_day % 60]
    }
}

/// The first eight elements of `to_a`.
#[method(Time, "__civil", singleton)]
fn civil(_: &Vm, _: Value, seconds: i64) -> [i64; 8] {
    let civil = Civil::at(seconds);
    let [hour, minute, second] = civil.clock();
    [second, minute, hour, civil.day, civil.month, civil.year, civil.weekday, civil.day_of_year]
}

#[method(Time, "__day_number", singleton)]
fn days(vm: &Vm, _: Value, year: i64, month: i64, day: i64) -> Result<i64> {
    if year.unsigned_abs() > 1 << 37 {
        return Err(vm.error(RangeError, format!("year {year} out of range")));
    }
    Ok(day_number(year, month, day))
}

unsafe extern "C" {
    fn tzset();
}

/// The local zone's offset, abbreviation and whether it is on summer time, at an instant.
#[method(Time, "__local_zone", singleton)]
fn local_zone(vm: &Vm, _: Value, seconds: i64) -> [Value; 3] {
    // The C library's years fit 32 bits.
    let seconds = seconds.clamp(-(1 << 55), 1 << 55);
    // SAFETY: zeros are a valid `tm`; `localtime_r` leaves the name null or points it at a C string, copied at once.
    let (fields, name) = unsafe {
        let mut fields: libc::tm = std::mem::zeroed();
        tzset();
        libc::localtime_r(&raw const seconds, &raw mut fields);
        (fields, (!fields.tm_zone.is_null()).then(|| CStr::from_ptr(fields.tm_zone).to_string_lossy()))
    };
    [
        vm.integer(fields.tm_gmtoff),
        vm.value(name.map(|name| crate::string::ascii(vm, &name))),
        (fields.tm_isdst > 0).into(),
    ]
}
