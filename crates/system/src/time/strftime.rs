//! The directives of `Time#strftime`.

use super::calendar::{Civil, DAY, day_number};
use super::creation::MONTHS;
use super::exact::power_of_ten;
use boule_vm::object::decimal;
use dashu_int::IBig;
use dashu_ratio::RBig;
use std::io::Write;

pub const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
/// The output may be this many times as long as the template.
const MOST_GROWTH: usize = 8192;

pub struct Moment<'a> {
    pub civil: Civil,
    /// To add to the reading's year.
    pub years: IBig,
    pub seconds: IBig,
    pub nanoseconds: u32,
    /// The fraction of a second, if `nanoseconds` does not say it all.
    pub subsecond: Option<RBig>,
    pub offset: i32,
    pub zone: &'a [u8],
    pub is_utc: bool,
}

pub enum Problem {
    Unfinished,
    TooWide,
    NoMemory,
}

#[derive(Default)]
struct Flags {
    /// `0` or a space.
    padding: Option<u8>,
    is_unpadded: bool,
    upcase: bool,
    swapcase: bool,
    colons: usize,
    width: Option<usize>,
}

fn pad(output: &mut Vec<u8>, at: usize, padding: u8, count: usize) {
    if count > 0 {
        output.splice(at..at, std::iter::repeat_n(padding, count));
    }
}

impl Flags {
    /// Reads what follows a `%`, up to the letter.
    fn parse(rest: &mut &[u8]) -> Self {
        let mut flags = Self::default();
        while let [byte, after @ ..] = *rest {
            match (*byte, flags.width) {
                (b':', _) => flags.colons += 1,
                _ if flags.colons > 0 => break,
                (b'1'..=b'9', _) | (b'0', Some(_)) => {
                    flags.width =
                        Some(flags.width.unwrap_or(0).saturating_mul(10).saturating_add((byte - b'0').into()));
                }
                (b'E', _) if after.first().is_some_and(|letter| b"cCxXyY".contains(letter)) => {}
                (b'O', _) if after.first().is_some_and(|letter| b"deHkIlmMSuUVwWy".contains(letter)) => {}
                (_, Some(_)) => break,
                (b'0', _) => flags.padding = Some(b'0'),
                (b'_', _) => flags.padding = Some(b' '),
                (b'-', _) => flags.is_unpadded = true,
                (b'^', _) => flags.upcase = true,
                (b'#', _) => flags.swapcase = true,
                _ => break,
            }
            *rest = after;
        }
        flags
    }

    fn number(&self, output: &mut Vec<u8>, number: impl std::fmt::Display, width: usize, padding: u8) {
        let (start, padding) = (output.len(), self.padding.unwrap_or(padding));
        // A `Vec` takes all that is written to it.
        let _ = write!(output, "{number}");
        let width = if self.is_unpadded { 0 } else { self.width.unwrap_or(width) };
        let after_sign = start + usize::from(padding == b'0' && output[start] == b'-');
        pad(output, after_sign, padding, width.saturating_sub(output.len() - start));
    }

    /// As [`Self::number`], without the cost of Rust's formatting.
    #[inline]
    fn small_number(&self, output: &mut Vec<u8>, number: i64, width: usize, padding: u8) {
        if number < 0 {
            return self.number(output, number, width, padding);
        }
        let buffer = &mut Default::default();
        let (digits, width) = (decimal(number, buffer), if self.is_unpadded { 0 } else { self.width.unwrap_or(width) });
        (digits.len()..width).for_each(|_| output.push(self.padding.unwrap_or(padding)));
        digits.iter().for_each(|&digit| output.push(digit));
    }

    /// Gives its case and width to the text from `start` on.
    fn finish_text(&self, output: &mut Vec<u8>, start: usize, letter: u8) {
        if self.swapcase && b"pZ".contains(&letter) {
            output[start..].make_ascii_lowercase();
        } else if self.upcase || self.swapcase && b"aAbBhP".contains(&letter) {
            output[start..].make_ascii_uppercase();
        }
        let is_bare = self.is_unpadded && !b"cDxFTXRrv".contains(&letter) || output.len() == start;
        let width = if is_bare { 0 } else { self.width.unwrap_or(0) };
        pad(output, start, self.padding.unwrap_or(b' '), width.saturating_sub(output.len() - start));
    }
}

impl Moment<'_> {
    /// ISO 8601's year and week: those of the week's Thursday.
    fn commercial(&self) -> (i64, i64) {
        let Civil { year, month, day, weekday, .. } = self.civil;
        let thursday = Civil::at((day_number(year, month, day) + 3 - (weekday + 6) % 7) * DAY);
        (thursday.year, (thursday.day_of_year + 6) / 7)
    }

    fn offset(&self, output: &mut Vec<u8>, flags: &Flags) -> Option<()> {
        let (hours, minutes, seconds) = (self.offset.abs() / 3600, self.offset.abs() / 60 % 60, self.offset.abs() % 60);
        let two = |number: i32| [b':', b'0' + number as u8 / 10, b'0' + number as u8 % 10];
        let both = [two(minutes), two(seconds)];
        let tail = &both.as_flattened()[match flags.colons {
            0 => 1..3,
            3 if minutes + seconds == 0 => 0..0,
            1 | 3 if flags.colons == 1 || seconds == 0 => 0..3,
            2 | 3 => 0..6,
            _ => return None,
        }];
        let sign = if self.offset < 0 || self.is_utc && flags.is_unpadded { b'-' } else { b'+' };
        let least = if flags.is_unpadded && hours == 0 && flags.padding == Some(b' ') { 1 } else { 2 };
        let digits = flags.width.unwrap_or(0).saturating_sub(tail.len() + 1).max(least);
        let (start, padding) = (output.len(), flags.padding.unwrap_or(b'0'));
        output.push(sign);
        output.extend_from_slice(decimal(hours.into(), &mut Default::default()));
        output.extend_from_slice(tail);
        pad(output, start + usize::from(padding == b'0'), padding, digits - 1 - usize::from(hours > 9));
        Some(())
    }

    fn decimals(&self, output: &mut Vec<u8>, count: usize) {
        let (start, zeros) = (output.len(), Flags::default());
        match &self.subsecond {
            Some(subsecond) => zeros.number(output, (subsecond * power_of_ten(count)).floor(), count, b'0'),
            None => zeros.small_number(output, self.nanoseconds.into(), 9, b'0'),
        }
        output.resize(start + count, b'0');
    }

    fn text(&self, output: &mut Vec<u8>, letter: u8) -> Option<()> {
        let (month, weekday) = (MONTHS[self.civil.month as usize - 1], WEEKDAYS[self.civil.weekday as usize]);
        let half = usize::from(self.civil.second_of_day >= DAY / 2);
        let template = match letter {
            b'Z' => {
                output.extend(self.zone);
                ""
            }
            b'B' => month,
            b'b' | b'h' => &month[..3],
            b'A' => weekday,
            b'a' => &weekday[..3],
            b'p' => ["AM", "PM"][half],
            b'P' => ["am", "pm"][half],
            b'n' => "\n",
            b't' => "\t",
            b'%' => {
                output.push(b'%');
                ""
            }
            _ => expansion(letter)?,
        };
        self.write(output, template.as_bytes()).ok()
    }

    /// `None`, with nothing written, if there is no such directive.
    fn directive(&self, output: &mut Vec<u8>, letter: u8, flags: &Flags) -> Option<()> {
        let Civil { year, month, day, weekday, day_of_year, .. } = self.civil;
        let [hour, minute, second] = self.civil.clock();
        let (number, width, padding) = match letter {
            b'z' => return self.offset(output, flags),
            _ if flags.colons > 0 => return None,
            b'Y' if year >= 0 && self.years.is_zero() => (year, 4, b'0'),
            b'y' => (year.rem_euclid(100), 2, b'0'),
            b'm' => (month, 2, b'0'),
            b'd' => (day, 2, b'0'),
            b'e' => (day, 2, b' '),
            b'j' => (day_of_year, 3, b'0'),
            b'H' => (hour, 2, b'0'),
            b'k' => (hour, 2, b' '),
            b'I' => ((hour + 11) % 12 + 1, 2, b'0'),
            b'l' => ((hour + 11) % 12 + 1, 2, b' '),
            b'M' => (minute, 2, b'0'),
            b'S' => (second, 2, b'0'),
            b'u' => ((weekday + 6) % 7 + 1, 1, b'0'),
            b'w' => (weekday, 1, b'0'),
            b'g' => (self.commercial().0.rem_euclid(100), 2, b'0'),
            b'V' => (self.commercial().1, 2, b'0'),
            b'U' => ((day_of_year + 6 - weekday) / 7, 2, b'0'),
            b'W' => ((day_of_year + 6 - (weekday + 6) % 7) / 7, 2, b'0'),
            _ => return self.unbounded_directive(output, letter, flags),
        };
        flags.small_number(output, number, width, padding);
        Some(())
    }

    fn unbounded_directive(&self, output: &mut Vec<u8>, letter: u8, flags: &Flags) -> Option<()> {
        match letter {
            b'Y' | b'G' => {
                let year = &self.years + if letter == b'Y' { self.civil.year } else { self.commercial().0 };
                flags.number(output, &year, 4 + usize::from(year < IBig::ZERO), b'0');
            }
            b'C' => flags.number(output, &self.years / 100 + self.civil.year.div_euclid(100), 2, b'0'),
            b's' => flags.number(output, &self.seconds, 1, b'0'),
            b'L' => self.decimals(output, flags.width.unwrap_or(3)),
            b'N' => self.decimals(output, flags.width.unwrap_or(9)),
            _ => {
                let start = output.len();
                self.text(output, letter)?;
                flags.finish_text(output, start, letter);
            }
        }
        Some(())
    }

    /// The commonest directives, each of which has just two digits.
    #[inline]
    fn two_digits(&self, letter: u8) -> Option<i64> {
        Some(match letter {
            b'm' => self.civil.month,
            b'd' => self.civil.day,
            b'H' => self.civil.clock()[0],
            b'M' => self.civil.clock()[1],
            b'S' => self.civil.clock()[2],
            _ => return None,
        })
    }

    pub fn write(&self, output: &mut Vec<u8>, mut template: &[u8]) -> Result<(), Problem> {
        let longest = output.len() + template.len().saturating_mul(MOST_GROWTH);
        while let Some((&byte, mut rest)) = template.split_first() {
            template = rest;
            if let (b'%', [letter, after @ ..]) = (byte, rest)
                && let Some(number) = self.two_digits(*letter)
            {
                output.extend([b'0' + number as u8 / 10, b'0' + number as u8 % 10]);
                template = after;
                continue;
            }
            if byte == b'%' {
                let flags = Flags::parse(&mut rest);
                if flags.width.is_some_and(|width| width > longest.saturating_sub(output.len())) {
                    return Err(Problem::TooWide);
                }
                flags
                    .width
                    .map_or(Ok(()), |width| output.try_reserve(width + template.len()))
                    .map_err(|_| Problem::NoMemory)?;
                match rest {
                    [] if flags.colons == 0 => return Err(Problem::Unfinished),
                    [letter, after @ ..] if self.directive(output, *letter, &flags).is_some() => {
                        template = after;
                        continue;
                    }
                    _ => {}
                }
            }
            output.push(byte);
        }
        Ok(())
    }
}

/// The directives that stand for several.
pub fn expansion(letter: u8) -> Option<&'static str> {
    Some(match letter {
        b'c' => "%a %b %e %H:%M:%S %Y",
        b'D' | b'x' => "%m/%d/%y",
        b'F' => "%Y-%m-%d",
        b'T' | b'X' => "%H:%M:%S",
        b'R' => "%H:%M",
        b'r' => "%I:%M:%S %p",
        b'v' => "%e-%^b-%Y",
        _ => return None,
    })
}
