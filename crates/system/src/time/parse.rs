//! The text that `Time.new` takes: a year, or `2024-12-25 00:00:00.5 +09:00`.

use super::creation::Reading;
use super::exact::{power_of_ten, ratio};
use boule_text::characters;
use boule_vm::Builtin::ArgumentError;
use boule_vm::{Result, Str, Vm};
use dashu_int::IBig;
use dashu_ratio::RBig;

struct Scanner<'a> {
    text: &'a [u8],
    at: usize,
}

type Parsed<T> = std::result::Result<T, String>;

fn is_space(byte: &u8) -> bool {
    characters::is_space(*byte) && *byte != 0
}

/// Unless there are too many digits.
fn small_number(digits: &[u8]) -> Option<i64> {
    (digits.len() <= 18).then(|| digits.iter().fold(0, |number, digit| number * 10 + i64::from(digit - b'0')))
}

fn number(digits: &[u8]) -> IBig {
    if let Some(small) = small_number(digits) {
        return small.into();
    }
    str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok()).unwrap_or_default()
}

impl<'a> Scanner<'a> {
    fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    fn skip(&mut self, byte: u8) -> bool {
        let is_there = self.peek() == Some(byte);
        self.at += usize::from(is_there);
        is_there
    }

    fn run(&mut self, belongs: impl Fn(&u8) -> bool) -> &'a [u8] {
        let start = self.at;
        self.at += self.text[start..].iter().take_while(|byte| belongs(byte)).count();
        &self.text[start..self.at]
    }

    fn excerpt(&self, start: usize, end: usize) -> String {
        String::from_utf8_lossy(&self.text[start..end.min(self.text.len())]).into_owned()
    }

    fn two_digits(&mut self, name: &str) -> Parsed<i64> {
        let start = self.at;
        if let &[tens, units] = self.run(u8::is_ascii_digit) {
            return Ok(i64::from((tens - b'0') * 10 + units - b'0'));
        }
        Err(match self.text[start - 1] {
            mark @ (b'-' | b':') => {
                format!(
                    "two digits {name} is expected after '{}': {}",
                    mark as char,
                    self.excerpt(start - 1, start + 10)
                )
            }
            _ => format!("two digits {name} is expected: {}", self.excerpt(start - 1, start + 10)),
        })
    }

    fn clock(&mut self, reading: &mut Reading, precision: Option<usize>) -> Parsed<()> {
        let start = self.at;
        for (index, name, next) in [(2, "hour", "min"), (3, "min", "sec")] {
            reading.fields[index] = self.two_digits(name)?;
            if self.peek() == Some(b'.') {
                return Err(format!("fraction {name} is not supported: {}", self.excerpt(start, self.at + 1)));
            }
            if !self.skip(b':') {
                return Err(format!("missing {next} part: {}", self.excerpt(start, self.at + 1)));
            }
        }
        reading.fields[4] = self.two_digits("sec")?;
        if self.skip(b'.') {
            let dot = self.at;
            let digits = self.run(u8::is_ascii_digit);
            let digits = &digits[..precision.map_or(digits.len(), |most| most.min(digits.len()))];
            if digits.is_empty() {
                return Err(format!("subsecond expected after dot: {}", self.excerpt(start, dot + 1)));
            }
            reading.subsecond = match small_number(digits) {
                Some(count) => ratio(count, 10_u64.pow(digits.len() as u32)),
                None => RBig::from(number(digits)) / power_of_ten(digits.len()),
            };
        }
        Ok(())
    }

    /// `None` if this is no time at all.
    fn time(&mut self, precision: Option<usize>) -> Parsed<Option<(Reading, &'a [u8])>> {
        let is_negative = !self.skip(b'+') && self.skip(b'-');
        let digits = self.run(u8::is_ascii_digit);
        if self.at == 0 || self.text.last().is_some_and(is_space) {
            return Ok(None);
        }
        if self.at < 4 {
            return Err(format!("year must be 4 or more digits: {}", self.excerpt(0, self.at)));
        }
        let year = if is_negative { -number(digits) } else { number(digits) };
        let mut reading = Reading { year, fields: [1, 1, 0, 0, 0], subsecond: RBig::ZERO, prefers_dst: None };
        if self.peek().is_none() {
            return Ok(Some((reading, b"")));
        }
        let mut has_clock = false;
        if self.skip(b'-') {
            reading.fields[0] = self.two_digits("mon")?;
            if self.skip(b'-') {
                reading.fields[1] = self.two_digits("mday")?;
                let is_marked = self.text.get(self.at + 1).is_some_and(u8::is_ascii_digit) && self.skip(b'T');
                let is_separated = is_marked || !self.run(is_space).is_empty();
                has_clock = is_separated && self.peek().is_some_and(|byte| byte.is_ascii_digit());
            }
        }
        if has_clock {
            self.clock(&mut reading, precision)?;
        }
        self.run(is_space);
        let (zone, end) = (self.run(|byte| !is_space(byte)), self.at);
        if end < self.text.len() {
            self.run(is_space);
            return Err(format!("can't parse at: {}", self.excerpt(self.at, usize::MAX)));
        }
        if zone.is_empty() && !has_clock {
            return Err("no time information".into());
        }
        Ok(Some((reading, zone)))
    }
}

/// The reading, with no more than `precision` decimals, and its zone if it has one.
pub fn parse(vm: &mut Vm, text: Str, precision: Option<usize>) -> Result<(Reading, Option<Str>)> {
    if !text.encoding().is_ascii_compatible() {
        return Err(vm.error(ArgumentError, "time string should have ASCII compatible encoding"));
    }
    let parsed = Scanner { text: text.bytes(vm), at: 0 }.time(precision);
    if let Some((reading, zone)) = parsed.map_err(|message| vm.error(ArgumentError, message))? {
        return Ok((reading, (!zone.is_empty()).then(|| Str::from_bytes(vm, zone, text.encoding()))));
    }
    let shown = vm.inspect_text(text.into())?;
    Err(vm.error(ArgumentError, format!("can't parse: {shown}")))
}
