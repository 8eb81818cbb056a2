//! The proleptic Gregorian calendar.

use dashu_int::IBig;
use dashu_int::ops::DivRemEuclid;

pub const DAY: i64 = 86_400;
/// The calendar, weekdays included, repeats every 400 years.
const DAYS_PER_ERA: i64 = 146_097;
pub const SECONDS_PER_ERA: i64 = DAYS_PER_ERA * DAY;
/// From 1 March of the year 0 to 1 January 1970.
const EPOCH_DAY: i64 = 719_468;

/// Days since 1970. Years are counted from March here, which puts the leap day last.
pub fn day_number(year: i64, month: i64, day: i64) -> i64 {
    let (year, month) = if month < 3 { (year - 1, month + 9) } else { (year, month - 3) };
    let year_of_era = year.rem_euclid(400);
    let day_of_era = year_of_era * 365 + year_of_era / 4 - year_of_era / 100 + (153 * month + 2) / 5 + day - 1;
    year.div_euclid(400) * DAYS_PER_ERA + day_of_era - EPOCH_DAY
}

/// Seconds from 1970 to the start of a day, in a year of any size.
pub fn midnight(year: &IBig, month: i64, day: i64) -> IBig {
    if let Ok(year) = i32::try_from(year) {
        return (day_number(year.into(), month, day) * DAY).into();
    }
    let (eras, year) = year.div_rem_euclid(IBig::from(400));
    eras * SECONDS_PER_ERA + day_number(year.try_into().unwrap_or(0), month, day) * DAY
}

/// A reading of the calendar and the clock.
#[derive(Clone, Copy)]
pub struct Civil {
    pub year: i64,
    pub month: i64,
    pub day: i64,
    pub second_of_day: i64,
    /// From 0 for Sunday.
    pub weekday: i64,
    /// From 1.
    pub day_of_year: i64,
    /// It is the second after `second_of_day`, in the same minute.
    pub is_leap_second: bool,
}

impl Civil {
    pub fn at(seconds: i64) -> Self {
        let days = seconds.div_euclid(DAY);
        let (era, day_of_era) =
            ((days + EPOCH_DAY).div_euclid(DAYS_PER_ERA), (days + EPOCH_DAY).rem_euclid(DAYS_PER_ERA));
        let year_of_era = (day_of_era - day_of_era / 1460 + day_of_era / 36_524 - day_of_era / 146_096) / 365;
        let since_march = day_of_era - (365 * year_of_era + year_of_era / 4 - year_of_era / 100);
        let months = (5 * since_march + 2) / 153;
        let year = era * 400 + year_of_era + i64::from(months >= 10);
        Self {
            year,
            month: (months + 2) % 12 + 1,
            day: since_march - (153 * months + 2) / 5 + 1,
            second_of_day: seconds.rem_euclid(DAY),
            weekday: (days + 4).rem_euclid(7),
            day_of_year: days - day_number(year, 1, 1) + 1,
            is_leap_second: false,
        }
    }

    /// The reading at a time of any size: that of an earlier or later era, and the years to add to it.
    pub fn in_any_era(seconds: &IBig) -> (Self, IBig) {
        let (eras, seconds) = seconds.div_rem_euclid(IBig::from(SECONDS_PER_ERA));
        (Self::at(seconds.try_into().unwrap_or(0)), eras * 400)
    }

    #[inline]
    pub fn clock(self) -> [i64; 3] {
        [
            self.second_of_day / 3600,
            self.second_of_day / 60 % 60,
            self.second_of_day % 60 + i64::from(self.is_leap_second),
        ]
    }
}
