//! `Time#strftime`.

use super::{Civil, DAY, day_number};
use boule_vm::{Nilable, Result, Str, Value, Vm, method};

const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const MONTHS: [&str; 12] = [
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
const WIDEST: usize = u16::MAX as usize;

struct Moment {
    civil: Civil,
    seconds: i64,
    attoseconds: i64,
    offset: i64,
    zone: String,
    is_utc: bool,
}

#[derive(Default)]
struct Flags {
    /// `0`, a space, or `-` for none.
    padding: Option<u8>,
    upcase: bool,
    swapcase: bool,
    colons: usize,
    width: Option<usize>,
}

impl Flags {
    /// Reads what follows a `%`, up to the letter.
    fn parse(rest: &mut &[u8]) -> Self {
        let mut flags = Self::default();
        while let [byte, after @ ..] = *rest {
            match (*byte, flags.width) {
                (b'1'..=b'9', _) | (b'0', Some(_)) if flags.colons == 0 => {
                    flags.width = Some((flags.width.unwrap_or(0) * 10 + usize::from(byte - b'0')).min(WIDEST + 1));
                }
                (b'0' | b'-', _) => flags.padding = Some(*byte),
                (b'_', _) => flags.padding = Some(b' '),
                (b'^', _) => flags.upcase = true,
                (b'#', _) => flags.swapcase = true,
                (b':', _) => flags.colons += 1,
                (b'E', _) if after.first().is_some_and(|letter| b"cCxXyY".contains(letter)) => {}
                (b'O', _) if after.first().is_some_and(|letter| b"deHkIlmMSuUVwWy".contains(letter)) => {}
                _ => break,
            }
            *rest = after;
        }
        flags
    }

    fn number(&self, number: i64, width: usize, padding: u8) -> String {
        let width = self.width.unwrap_or(width);
        match self.padding.unwrap_or(padding) {
            b'-' => number.to_string(),
            b'0' => format!("{number:0width$}"),
            _ => format!("{number:width$}"),
        }
    }

    fn text(&self, text: &str) -> String {
        let width = self.width.unwrap_or(0);
        let text = match () {
            () if self.swapcase && text == text.to_uppercase() => text.to_lowercase(),
            () if self.swapcase || self.upcase => text.to_uppercase(),
            () => text.into(),
        };
        match self.padding {
            Some(b'0') => format!("{text:0>width$}"),
            _ => format!("{text:>width$}"),
        }
    }
}

impl Moment {
    /// ISO 8601's year and week: those of the week's Thursday.
    fn commercial(&self) -> (i64, i64) {
        let Civil { year, month, day, weekday, .. } = self.civil;
        let thursday = Civil::at((day_number(year, month, day) + 3 - (weekday + 6) % 7).saturating_mul(DAY));
        (thursday.year, (thursday.day_of_year + 6) / 7)
    }

    fn offset(&self, flags: &Flags) -> Option<String> {
        let (hours, minutes, seconds) = (self.offset.abs() / 3600, self.offset.abs() / 60 % 60, self.offset.abs() % 60);
        let tail = match flags.colons {
            0 => format!("{minutes:02}"),
            3 if minutes + seconds == 0 => String::new(),
            1 | 3 if flags.colons == 1 || seconds == 0 => format!(":{minutes:02}"),
            2 | 3 => format!(":{minutes:02}:{seconds:02}"),
            _ => return None,
        };
        let sign = if self.offset < 0 || self.is_utc && flags.padding == Some(b'-') { '-' } else { '+' };
        let digits = flags.width.unwrap_or(0).saturating_sub(tail.len() + 1).max(2);
        Some(match flags.padding {
            Some(b' ') => format!("{:>1$}{tail}", format!("{sign}{hours}"), digits + 1),
            _ => format!("{sign}{hours:0digits$}{tail}"),
        })
    }

    fn directive(&self, letter: u8, flags: &Flags) -> Option<String> {
        let Civil { year, month, day, weekday, day_of_year, .. } = self.civil;
        let [hour, minute, second] = self.civil.clock();
        let two_digits = |number| flags.number(number, 2, b'0');
        let whole_year = |year: i64| flags.number(year, 4 + usize::from(year < 0), b'0');
        let several = |template: &str| Some(flags.text(&String::from_utf8_lossy(&self.format(template.as_bytes())?)));
        Some(match letter {
            b'z' => self.offset(flags)?,
            _ if flags.colons > 0 => return None,
            b'Y' => whole_year(year),
            b'C' => two_digits(year.div_euclid(100)),
            b'y' => two_digits(year.rem_euclid(100)),
            b'm' => two_digits(month),
            b'd' => two_digits(day),
            b'e' => flags.number(day, 2, b' '),
            b'j' => flags.number(day_of_year, 3, b'0'),
            b'H' => two_digits(hour),
            b'k' => flags.number(hour, 2, b' '),
            b'I' => two_digits((hour + 11) % 12 + 1),
            b'l' => flags.number((hour + 11) % 12 + 1, 2, b' '),
            b'M' => two_digits(minute),
            b'S' => two_digits(second),
            b's' => flags.number(self.seconds, 1, b'0'),
            b'u' => flags.number((weekday + 6) % 7 + 1, 1, b'0'),
            b'w' => flags.number(weekday, 1, b'0'),
            b'G' => whole_year(self.commercial().0),
            b'g' => two_digits(self.commercial().0.rem_euclid(100)),
            b'V' => two_digits(self.commercial().1),
            b'U' => two_digits((day_of_year + 6 - weekday) / 7),
            b'W' => two_digits((day_of_year + 6 - (weekday + 6) % 7) / 7),
            b'L' | b'N' => {
                let width = flags.width.unwrap_or(if letter == b'L' { 3 } else { 9 });
                format!("{:0<width$.width$}", format!("{:018}", self.attoseconds))
            }
            b'B' => flags.text(MONTHS[month as usize - 1]),
            b'b' | b'h' => flags.text(&MONTHS[month as usize - 1][..3]),
            b'A' => flags.text(WEEKDAYS[weekday as usize]),
            b'a' => flags.text(&WEEKDAYS[weekday as usize][..3]),
            b'p' => flags.text(if hour < 12 { "AM" } else { "PM" }),
            b'P' => flags.text(if hour < 12 { "am" } else { "pm" }),
            b'Z' => flags.text(&self.zone),
            b'n' => flags.text("\n"),
            b't' => flags.text("\t"),
            b'%' => flags.text("%"),
            b'c' => several("%a %b %e %H:%M:%S %Y")?,
            b'D' | b'x' => several("%m/%d/%y")?,
            b'F' => several("%Y-%m-%d")?,
            b'T' | b'X' => several("%H:%M:%S")?,
            b'R' => several("%H:%M")?,
            b'r' => several("%I:%M:%S %p")?,
            b'v' => several("%e-%^b-%Y")?,
            _ => return None,
        })
    }

    /// `None` if the template ends inside a directive, or a width is too large.
    fn format(&self, mut template: &[u8]) -> Option<Vec<u8>> {
        let mut output = Vec::new();
        while let Some((&byte, mut rest)) = template.split_first() {
            template = rest;
            let flags = (byte == b'%').then(|| Flags::parse(&mut rest));
            if flags.as_ref().is_some_and(|flags| rest.is_empty() || flags.width > Some(WIDEST)) {
                return None;
            }
            match flags.and_then(|flags| self.directive(*rest.first()?, &flags)) {
                Some(text) => {
                    output.extend(text.bytes());
                    template = &rest[1..];
                }
                None => output.push(byte),
            }
        }
        Some(output)
    }
}

#[method(Time, "__strftime")]
#[expect(clippy::too_many_arguments, reason = "they are the parts of a Time")]
fn strftime(
    vm: &Vm,
    _: Value,
    template: Str,
    seconds: i64,
    attoseconds: i64,
    offset: i64,
    zone: Nilable<Str>,
    is_utc: bool,
) -> Result<Str> {
    let zone = zone.0.map(|zone| zone.text(vm).into_owned()).unwrap_or_default();
    let moment =
        Moment { civil: Civil::at(seconds.saturating_add(offset)), seconds, attoseconds, offset, zone, is_utc };
    let invalid = || vm.error(boule_vm::Builtin::ArgumentError, format!("invalid format: {}", template.text(vm)));
    Ok(Str::from_bytes(vm, &moment.format(template.bytes(vm)).ok_or_else(invalid)?, template.encoding()))
}
