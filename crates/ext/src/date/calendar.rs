//! Julian day numbers, and the ways of naming a day in a calendar that is Julian until its reform.

/// Years and day numbers beyond these are refused, so that no arithmetic here overflows.
pub const LAST_YEAR: i64 = 1 << 48;
pub const LAST_DAY: i64 = LAST_YEAR * 365;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Civil {
    pub year: i64,
    pub month: i64,
    pub day: i64,
}

/// The first day that is Gregorian. It may be infinite.
#[derive(Clone, Copy, PartialEq)]
pub struct Calendar(pub f64);

pub fn weekday(day: i64) -> i64 {
    (day + 1).rem_euclid(7)
}

/// Years are counted from March here, which puts the leap day last.
fn day_number(Civil { year, month, day }: Civil, is_julian: bool) -> i64 {
    let (year, month) = if month <= 2 { (year - 1, month + 9) } else { (year, month - 3) };
    let days = 365 * year + year.div_euclid(4) + (153 * month + 2) / 5 + day;
    days + if is_julian { 1_721_117 } else { 1_721_119 - year.div_euclid(100) + year.div_euclid(400) }
}

impl Calendar {
    pub const ITALY: Self = Self(2_299_161.0);
    pub const ENGLAND: Self = Self(2_361_222.0);
    pub const JULIAN: Self = Self(f64::INFINITY);
    pub const GREGORIAN: Self = Self(f64::NEG_INFINITY);

    /// `None` unless the reform is at a time when some country had it, or never, or always.
    pub fn new(start: f64) -> Option<Self> {
        (start.is_infinite() || (2_298_874.0..=2_426_355.0).contains(&start)).then_some(Self(start))
    }

    pub fn is_julian(self, day: i64) -> bool {
        (day as f64) < self.0
    }

    pub fn civil(self, day: i64) -> Civil {
        let (centuries, days) = if self.is_julian(day) {
            (0, day - 1_721_118)
        } else {
            let quarters = 4 * (day - 1_721_120) + 3;
            (quarters.div_euclid(146_097), quarters.rem_euclid(146_097) / 4)
        };
        let (years, day_of_year) = ((4 * days + 3).div_euclid(1461), (4 * days + 3).rem_euclid(1461) / 4);
        let month = (5 * day_of_year + 2) / 153;
        Civil {
            year: 100 * centuries + years + i64::from(month >= 10),
            month: (month + 2) % 12 + 1,
            day: day_of_year - (153 * month + 2) / 5 + 1,
        }
    }

    fn exact(self, civil: Civil) -> Option<i64> {
        let day = day_number(civil, self.is_julian(day_number(civil, false)));
        (self.civil(day) == civil).then_some(day)
    }

    /// A negative month or day counts from the end.
    pub fn day_of_civil(self, year: i64, month: i64, day: i64) -> Option<i64> {
        let month = Some(if month < 0 { month + 13 } else { month }).filter(|month| (1..=12).contains(month))?;
        match day {
            1..=31 => self.exact(Civil { year, month, day }),
            -31..=-1 => {
                let found = self.last_not_after(year, month, 31) + day + 1;
                Some(found).filter(|&found| (self.civil(found).year, self.civil(found).month) == (year, month))
            }
            _ => None,
        }
    }

    /// The latest day of a month that exists and is not after this one.
    pub fn last_not_after(self, year: i64, month: i64, day: i64) -> i64 {
        let found = (1..=day).rev().find_map(|day| self.exact(Civil { year, month, day }));
        found.unwrap_or_else(|| self.first_of(year, month))
    }

    fn first_of(self, year: i64, month: i64) -> i64 {
        (1..=31).find_map(|day| self.exact(Civil { year, month, day })).unwrap_or(self.0 as i64)
    }

    pub fn day_of_year(self, day: i64) -> i64 {
        day - self.first_of(self.civil(day).year, 1) + 1
    }

    pub fn day_of_ordinal(self, year: i64, nth: i64) -> Option<i64> {
        let day = match nth {
            1..=366 => self.first_of(year, 1) + nth - 1,
            -366..=-1 => self.first_of(year + 1, 1) + nth,
            _ => return None,
        };
        (self.civil(day).year == year).then_some(day)
    }

    /// The Monday of the week that has the year's fourth day.
    fn commercial_start(self, year: i64) -> i64 {
        let fourth = self.first_of(year, 1) + 3;
        fourth - fourth.rem_euclid(7)
    }

    /// ISO 8601's year, week and day.
    pub fn commercial(self, day: i64) -> [i64; 3] {
        let year = self.civil(day - 3).year;
        let year = if day >= self.commercial_start(year + 1) { year + 1 } else { year };
        [year, 1 + (day - self.commercial_start(year)).div_euclid(7), day.rem_euclid(7) + 1]
    }

    pub fn day_of_commercial(self, year: i64, week: i64, weekday: i64) -> Option<i64> {
        let weekday =
            Some(if weekday < 0 { weekday + 8 } else { weekday }).filter(|weekday| (1..=7).contains(weekday))?;
        let monday = match week {
            1..=53 => self.commercial_start(year) + 7 * (week - 1),
            -53..=-1 => self.commercial_start(year + 1) + 7 * week,
            _ => return None,
        };
        Some(monday + weekday - 1).filter(|&day| self.commercial(day)[0] == year)
    }

    /// The first day of week 1, when weeks start on `first_weekday` and any days before that are in week 0.
    fn numbered_start(self, year: i64, first_weekday: i64) -> i64 {
        let seventh = self.first_of(year, 1) + 6;
        seventh - (weekday(seventh) - first_weekday).rem_euclid(7)
    }

    pub fn week_number(self, day: i64, first_weekday: i64) -> i64 {
        (day - self.numbered_start(self.civil(day).year, first_weekday)).div_euclid(7) + 1
    }

    pub fn day_of_numbered_week(self, year: i64, week: i64, days: i64, first_weekday: i64) -> Option<i64> {
        let fits = (0..=53).contains(&week) && (0..7).contains(&days);
        fits.then(|| self.numbered_start(year, first_weekday) + 7 * (week - 1) + days)
            .filter(|&day| self.civil(day).year == year)
    }
}
