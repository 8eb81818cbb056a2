//! `_strptime`: reading the parts of a date from text that follows a template.

use super::strftime::expansion;
use super::{MONTHS, WEEKDAYS, zone};
use boule_core::numbers::numeric::parse::strict_integer;
use boule_vm::{Builtin, Encoding, Hash, NIL, Result, Str, Symbol, Value, Vm, method, sym};
use std::ops::RangeInclusive;

struct Reader<'a> {
    vm: &'a mut Vm,
    rest: &'a [u8],
    encoding: Encoding,
    parts: Hash,
    century: Option<Value>,
    /// The hours that `AM` or `PM` adds.
    meridian: Option<i64>,
}

fn is_space(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == 0x0b
}

/// Whether digits come next, so that the number before them must be of its usual width.
fn expects_digits(template: &[u8]) -> bool {
    match template {
        [b'%', b'E' | b'O', letter, ..] | [b'%', letter, ..] => b"CDdeFGgHIjkLlMmNQRrSsTUuVvWwXxYy".contains(letter),
        _ => template.first().is_some_and(u8::is_ascii_digit),
    }
}

/// The length of the zone at the start of `text`: digits after a sign, a name that ends in "time", or one word.
fn zone_length(text: &[u8]) -> Option<usize> {
    let lower = text[..text.len().min(80)].to_ascii_lowercase();
    let span = |from: usize, fits: fn(&u8) -> bool| from + lower[from..].iter().take_while(|byte| fits(byte)).count();
    let ends_word = |at: usize| lower.get(at).is_none_or(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_');
    let signed = ["gmt", "utc", "ut", ""]
        .into_iter()
        .find(|prefix| matches!(lower.strip_prefix(prefix.as_bytes()), Some([b'+' | b'-', b'0'..=b'9', ..])));
    if let Some(prefix) = signed {
        let mut end = span(prefix.len() + 1, u8::is_ascii_digit);
        for separators in [&b",.:"[..], b":"] {
            match lower[end..] {
                [separator, b'0'..=b'9', ..] if separators.contains(&separator) => {
                    end = span(end + 1, u8::is_ascii_digit)
                }
                _ => break,
            }
        }
        return Some(end);
    }
    let words = span(0, |&byte| byte.is_ascii_alphabetic() || byte == b'.' || is_space(byte));
    let is_long_name = |&end: &usize| {
        let name = lower[..end].strip_suffix(b"standard time").or(lower[..end].strip_suffix(b"daylight time"));
        name.is_some_and(|name| !name.is_empty()) && ends_word(end)
    };
    let word = Some(span(0, u8::is_ascii_alphabetic)).filter(|&word| word > 0);
    let saving = word.map(|word| word + 4).filter(|&end| lower[end - 4..].starts_with(b" dst") && ends_word(end));
    (0..=words).rev().find(is_long_name).or(saving).or(word.filter(|&word| ends_word(word)))
}

impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> &'a [u8] {
        let taken;
        (taken, self.rest) = self.rest.split_at(count);
        taken
    }

    fn take_while(&mut self, most: usize, fits: impl Fn(u8) -> bool) -> &'a [u8] {
        self.take(self.rest.iter().take(most).take_while(|&&byte| fits(byte)).count())
    }

    fn take_word(&mut self, word: &str) -> bool {
        let is_next = self.rest.get(..word.len()).is_some_and(|next| next.eq_ignore_ascii_case(word.as_bytes()));
        self.take(if is_next { word.len() } else { 0 });
        is_next
    }

    fn name(&mut self, names: &[&str]) -> Option<i64> {
        let found = names.iter().position(|name| self.take_word(name));
        found.or_else(|| names.iter().position(|name| self.take_word(&name[..3]))).map(|index| index as i64)
    }

    /// With `may_be_blank`, a space stands for the first digit.
    fn small(&mut self, width: usize, may_be_blank: bool, range: RangeInclusive<i64>) -> Option<i64> {
        let width = width - usize::from(may_be_blank && self.take_word(" "));
        let digits = Some(self.take_while(width, |byte| byte.is_ascii_digit())).filter(|digits| !digits.is_empty())?;
        Some(digits.iter().fold(0, |number, digit| number * 10 + i64::from(digit - b'0')))
            .filter(|number| range.contains(number))
    }

    /// An Integer of any size after one of `signs`, and the number of its digits.
    fn signed(&mut self, signs: &[u8], most: usize) -> Option<(Value, usize)> {
        let sign = self.take_while(1, |byte| signs.contains(&byte));
        let digits = self.take_while(most, |byte| byte.is_ascii_digit());
        Some((strict_integer(self.vm, &[sign, digits].concat(), 10)?, digits.len()))
    }

    fn set(&mut self, key: Symbol, value: Option<Value>) -> Result<bool> {
        value.map_or(Ok(false), |value| self.parts.insert(self.vm, key.into(), value).map(|()| true))
    }

    fn set_scaled(&mut self, key: Symbol, number: Option<Value>, places: usize) -> Result<bool> {
        let Some(number) = number else { return Ok(false) };
        let scale = self.vm.send(10.into(), sym!("**"), &[self.vm.value(places)])?;
        let scaled = self.vm.send(number, sym!("quo"), &[scale])?;
        self.set(key, Some(scaled))
    }

    fn small_directive(&mut self, letter: u8) -> Option<(Symbol, Option<i64>)> {
        Some(match letter {
            b'A' | b'a' => (sym!("wday"), self.name(&WEEKDAYS)),
            b'B' | b'b' | b'h' => (sym!("mon"), self.name(&MONTHS).map(|index| index + 1)),
            b'd' | b'e' => (sym!("mday"), self.small(2, true, 1..=31)),
            b'H' | b'k' => (sym!("hour"), self.small(2, true, 0..=24)),
            b'I' | b'l' => (sym!("hour"), self.small(2, true, 1..=12)),
            b'j' => (sym!("yday"), self.small(3, false, 1..=366)),
            b'M' => (sym!("min"), self.small(2, false, 0..=59)),
            b'm' => (sym!("mon"), self.small(2, false, 1..=12)),
            b'S' => (sym!("sec"), self.small(2, false, 0..=60)),
            b'U' => (sym!("wnum0"), self.small(2, true, 0..=53)),
            b'W' => (sym!("wnum1"), self.small(2, true, 0..=53)),
            b'u' => (sym!("cwday"), self.small(1, false, 1..=7)),
            b'V' => (sym!("cweek"), self.small(2, false, 1..=53)),
            b'w' => (sym!("wday"), self.small(1, false, 0..=6)),
            b'g' | b'y' => {
                let year = self.small(2, false, 0..=99);
                self.century = self.century.or(year.map(|year| Value::small(if year >= 69 { 19 } else { 20 })));
                (if letter == b'g' { sym!("cwyear") } else { sym!("year") }, year)
            }
            _ => return None,
        })
    }

    /// `None` if there is no such directive; otherwise whether the text fits it.
    fn directive(&mut self, letter: u8, following: &[u8]) -> Result<Option<bool>> {
        let limit = |usual: usize| if expects_digits(following) { usual } else { usize::MAX };
        let fits = match letter {
            _ if let Some((key, number)) = self.small_directive(letter) => self.set(key, number.map(Value::small))?,
            _ if let Some(template) = expansion(letter) => self.read(template.replace('^', "").as_bytes())?,
            b'C' => {
                self.century = self.signed(b"", limit(2)).map(|(century, _)| century);
                self.century.is_some()
            }
            b'G' | b'Y' => {
                let year = self.signed(if letter == b'G' { b"" } else { b"+-" }, limit(4)).map(|(year, _)| year);
                self.set(if letter == b'G' { sym!("cwyear") } else { sym!("year") }, year)?
            }
            b'L' | b'N' => {
                let (number, places) = self.signed(b"+-", limit(if letter == b'L' { 3 } else { 9 })).unzip();
                self.set_scaled(sym!("sec_fraction"), number, places.unwrap_or(0))?
            }
            b's' | b'Q' => match self.signed(b"-", usize::MAX).map(|(number, _)| number) {
                number if letter == b's' => self.set(sym!("seconds"), number)?,
                number => self.set_scaled(sym!("seconds"), number, 3)?,
            },
            b'P' | b'p' => {
                let found = ["am", "a.m.", "pm", "p.m."].into_iter().find(|word| self.take_word(word));
                self.meridian = found.map(|word| if word.starts_with('a') { 0 } else { 12 });
                found.is_some()
            }
            b'Z' | b'z' => {
                let Some(length) = zone_length(self.rest) else { return Ok(Some(false)) };
                let name = self.take(length);
                let name = Str::from_bytes(self.vm, name, self.encoding);
                let offset = zone::zone_offset(self.vm, NIL, name)?;
                self.set(sym!("zone"), Some(name.into()))? && self.set(sym!("offset"), Some(offset))?
            }
            b'n' | b't' => self.read(b" ")?,
            b'%' => self.take_word("%"),
            _ => return Ok(None),
        };
        Ok(Some(fits))
    }

    fn read(&mut self, mut template: &[u8]) -> Result<bool> {
        while let [byte, after @ ..] = template {
            template = after;
            if is_space(*byte) {
                self.take_while(usize::MAX, is_space);
                continue;
            }
            if self.rest.is_empty() {
                return Ok(false);
            }
            let directive = match (byte, without_modifiers(after)) {
                (b'%', [letter, following @ ..]) => self.directive(*letter, following)?.map(|fits| (fits, following)),
                _ => None,
            };
            let (fits, following) = directive.unwrap_or_else(|| (self.take(1) == [*byte], after));
            if !fits {
                return Ok(false);
            }
            template = following;
        }
        Ok(true)
    }

    /// Applies the century and the half of the day.
    fn finish(&mut self) -> Result<()> {
        if !self.rest.is_empty() {
            self.set(sym!("leftover"), Some(Str::from_bytes(self.vm, self.rest, self.encoding).into()))?;
        }
        for key in [sym!("cwyear"), sym!("year")] {
            if let Some((century, year)) = self.century.zip(self.parts.get_immediate(key)) {
                let start = self.vm.send(century, sym!("*"), &[100.into()])?;
                let year = self.vm.send(start, sym!("+"), &[year])?;
                self.set(key, Some(year))?;
            }
        }
        let hour = self.parts.get_immediate(sym!("hour")).and_then(Value::as_fixnum);
        self.set(sym!("hour"), hour.zip(self.meridian).map(|(hour, added)| Value::small(hour % 12 + added))).map(drop)
    }
}

/// What follows a `%`, from its letter on.
fn without_modifiers(directive: &[u8]) -> &[u8] {
    match directive {
        [b'E', letter, ..] if b"cCxXyY".contains(letter) => &directive[1..],
        [b'O', letter, ..] if b"deHImMSuUVwWy".contains(letter) => &directive[1..],
        [b':', b'z', ..] => &directive[1..],
        [b':', b':', b'z', ..] => &directive[2..],
        [b':', b':', b':', b'z', ..] => &directive[3..],
        _ => directive,
    }
}

fn read_parts(vm: &mut Vm, text: Str, template: Option<Str>, default: &[u8]) -> Result<Option<Hash>> {
    for (what, string) in [("string", Some(text)), ("format", template)] {
        if string.is_some_and(|string| !string.encoding().is_ascii_compatible()) {
            return Err(vm.error(Builtin::ArgumentError, format!("invalid {what} (not ASCII compatible)")));
        }
    }
    let (bytes, template) = (text.bytes(vm).to_vec(), template.map_or(default, |template| template.bytes(vm)).to_vec());
    let parts = Hash::new(vm);
    let mut reader = Reader { vm, rest: &bytes, encoding: text.encoding(), parts, century: None, meridian: None };
    if reader.read(&template)? { reader.finish().map(|()| Some(parts)) } else { Ok(None) }
}

#[method(Date, "_strptime", singleton)]
fn date_parts(vm: &mut Vm, _: Value, text: Str, template: Option<Str>) -> Result<Option<Hash>> {
    read_parts(vm, text, template, b"%F")
}

#[method(DateTime, "_strptime", singleton)]
fn time_parts(vm: &mut Vm, _: Value, text: Str, template: Option<Str>) -> Result<Option<Hash>> {
    read_parts(vm, text, template, b"%FT%T%z")
}
