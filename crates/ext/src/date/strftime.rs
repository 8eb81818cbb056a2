//! Dates as text. The directives are `Time`'s and a few more, with slightly different flags.

use super::calendar::weekday;
use super::{BILLION, DAY, Date, MONTHS, WEEKDAYS};
use boule_system::time;
use boule_vm::object::decimal;
use boule_vm::{Builtin, Encoding, Gc, Result, Str, Value, Vm, known_class, method, sym};
use std::io::Write;

pub const UNIX_EPOCH: i64 = 2_440_588;
/// A result may be this many times as long as its template.
const MOST_GROWTH: usize = 8192;

#[derive(Clone, Copy, Default)]
struct Flags {
    is_unpadded: bool,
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
            let next_is = |letters: &[u8]| after.first().is_some_and(|letter| letters.contains(letter));
            match (*byte, flags.width) {
                (b':', _) if next_is(b":z") => flags.colons += 1,
                (b'1'..=b'9', _) | (b'0', Some(_)) => {
                    flags.width =
                        Some(flags.width.unwrap_or(0).saturating_mul(10).saturating_add(usize::from(byte - b'0')));
                }
                (b'0', None) => flags.padding = Some(b'0'),
                (b'_', None) => flags.padding = Some(b' '),
                (b'-', None) => flags.is_unpadded = true,
                (b'^', None) => flags.upcase = true,
                (b'#', None) => flags.swapcase = true,
                (b'E', _) if next_is(b"cCxXyY") => {}
                (b'O', _) if next_is(b"deHkIlmMSuUVwWy") => {}
                _ => break,
            }
            *rest = after;
        }
        flags
    }
}

/// The directives that stand for several.
pub fn expansion(letter: u8) -> Option<&'static str> {
    if letter == b'+' { Some("%a %b %e %H:%M:%S %Z %Y") } else { time::expansion(letter) }
}

struct Writer<'a> {
    vm: &'a mut Vm,
    date: Date,
    output: Vec<u8>,
    /// The whole template, for a width that is too large.
    template: &'a [u8],
}

impl Writer<'_> {
    fn number(&mut self, flags: Flags, number: impl Into<i128>, width: usize, padding: u8) {
        let (number, width) = (number.into(), if flags.is_unpadded { 0 } else { flags.width.unwrap_or(width) });
        let (start, sign) = (self.output.len(), usize::from(number < 0));
        match i64::try_from(number) {
            Ok(small) => self.output.extend_from_slice(decimal(small, &mut Default::default())),
            Err(_) => self.output.extend(number.to_string().bytes()),
        }
        let padding = flags.padding.unwrap_or(padding);
        self.pad(
            start + if padding == b'0' { sign } else { 0 },
            width.saturating_sub(self.output.len() - start),
            padding,
        );
    }

    fn pad(&mut self, at: usize, count: usize, padding: u8) {
        match count {
            0 => {}
            1 => self.output.insert(at, padding),
            _ => drop(self.output.splice(at..at, std::iter::repeat_n(padding, count))),
        }
    }

    /// Applies the flags to the text from `start` on.
    fn finish_text(&mut self, flags: Flags, start: usize) {
        let text = &mut self.output[start..];
        if flags.swapcase && !text.iter().any(u8::is_ascii_lowercase) {
            text.make_ascii_lowercase();
        } else if flags.swapcase || flags.upcase {
            text.make_ascii_uppercase();
        }
        let missing = flags.width.filter(|_| !flags.is_unpadded).unwrap_or(0).saturating_sub(text.len());
        self.pad(start, missing, flags.padding.unwrap_or(b' '));
    }

    fn text(&mut self, flags: Flags, text: &str) {
        self.output.extend(text.bytes());
        self.finish_text(flags, self.output.len() - text.len());
    }

    fn offset(&mut self, flags: Flags) {
        let size = self.date.offset.abs();
        let (hours, minutes, seconds) = (size / 3600, size / 60 % 60, size % 60);
        let tail = match (flags.colons, minutes, seconds) {
            (0, ..) => format!("{minutes:02}"),
            (3, 0, 0) => String::new(),
            (1, ..) | (3, _, 0) => format!(":{minutes:02}"),
            _ => format!(":{minutes:02}:{seconds:02}"),
        };
        let (start, least) = (self.output.len(), if flags.is_unpadded { 2 } else { 3 });
        let _ = write!(self.output, "{}{hours}{tail}", if self.date.offset < 0 { '-' } else { '+' });
        let missing = flags.width.unwrap_or(0).max(least + tail.len()).saturating_sub(self.output.len() - start);
        let padding = flags.padding.unwrap_or(b'0');
        self.pad(start + usize::from(padding == b'0'), missing, padding);
    }

    /// The first `count` digits of the fraction of a second.
    fn fraction(&mut self, count: usize) -> Result<()> {
        let digits = match self.date.nanosecond.as_fixnum() {
            Some(nanosecond) => format!("{nanosecond:09}"),
            None => {
                let vm = &mut *self.vm;
                let scale = vm.send(10.into(), sym!("**"), &[vm.value(count)])?;
                let scaled = vm.send(self.date.nanosecond, sym!("*"), &[scale])?;
                let whole = vm.send(scaled, sym!("div"), &[vm.value(BILLION)])?;
                let digits = vm.to_s(whole)?.text(vm).into_owned();
                "0".repeat(count.saturating_sub(digits.len())) + &digits
            }
        };
        self.output.extend(digits.bytes().chain(std::iter::repeat(b'0')).take(count));
        Ok(())
    }

    /// The value of a numeric directive, with its usual width and padding.
    fn numeric(&self, letter: u8) -> Option<(i64, usize, u8)> {
        let (Date { day, calendar, .. }, [hour, minute, second]) = (self.date, self.date.clock());
        let whole_year = |year: i64| (year, 4 + usize::from(year < 0), b'0');
        let two_digits = match letter {
            b'Y' => return Some(whole_year(self.date.civil().year)),
            b'G' => return Some(whole_year(calendar.commercial(day)[0])),
            b'j' => return Some((calendar.day_of_year(day), 3, b'0')),
            b'u' => return Some((calendar.commercial(day)[2], 1, b'0')),
            b'w' => return Some((weekday(day), 1, b'0')),
            b'C' => self.date.civil().year.div_euclid(100),
            b'y' => self.date.civil().year.rem_euclid(100),
            b'g' => calendar.commercial(day)[0].rem_euclid(100),
            b'm' => self.date.civil().month,
            b'd' | b'e' => self.date.civil().day,
            b'H' | b'k' => hour,
            b'I' | b'l' => (hour + 11) % 12 + 1,
            b'M' => minute,
            b'S' => second,
            b'V' => calendar.commercial(day)[1],
            b'U' => calendar.week_number(day, 0),
            b'W' => calendar.week_number(day, 1),
            _ => return None,
        };
        Some((two_digits, 2, if b"ekl".contains(&letter) { b' ' } else { b'0' }))
    }

    /// False if there is no such directive.
    fn directive(&mut self, letter: u8, flags: Flags) -> Result<bool> {
        let (month, day) = (|| MONTHS[self.date.civil().month as usize - 1], WEEKDAYS[weekday(self.date.day) as usize]);
        let (start, is_morning, universal) = (self.output.len(), self.date.second < 43_200, self.date.universal());
        let unix_time = i128::from(universal.0 - UNIX_EPOCH) * i128::from(DAY) + i128::from(universal.1);
        match letter {
            b'B' => self.text(flags, month()),
            b'b' | b'h' => self.text(flags, &month()[..3]),
            b'A' => self.text(flags, day),
            b'a' => self.text(flags, &day[..3]),
            b'p' => self.text(flags, if is_morning { "AM" } else { "PM" }),
            b'P' => self.text(flags, if is_morning { "am" } else { "pm" }),
            b'n' => self.text(flags, "\n"),
            b't' => self.text(flags, "\t"),
            b'%' => self.text(flags, "%"),
            b'z' if flags.colons <= 3 => self.offset(flags),
            b'Z' => {
                self.offset(Flags { colons: 1, ..Flags::default() });
                self.finish_text(flags, start);
            }
            b's' => self.number(flags, unix_time, 1, b'0'),
            b'Q' => {
                let nanosecond: i64 = self.vm.convert(self.date.nanosecond)?;
                self.number(flags, unix_time * 1000 + i128::from(nanosecond / 1_000_000), 1, b'0');
            }
            b'L' | b'N' => self.fraction(flags.width.unwrap_or(if letter == b'L' { 3 } else { 9 }))?,
            _ if let Some((number, width, padding)) = self.numeric(letter) => {
                self.number(flags, number, width, padding)
            }
            _ if let Some(template) = expansion(letter) => {
                self.format(template.as_bytes())?;
                self.finish_text(Flags { swapcase: false, ..flags }, start);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn format(&mut self, mut template: &[u8]) -> Result<()> {
        while let Some((&byte, mut rest)) = template.split_first() {
            template = rest;
            if byte == b'%' {
                let flags = Flags::parse(&mut rest);
                if flags.width.is_some_and(|width| width > MOST_GROWTH * self.template.len()) {
                    let shown = self.vm.value(&*String::from_utf8_lossy(self.template));
                    let error =
                        self.vm.send(self.vm.class(known_class!(Errno::ERANGE)).into(), sym!("new"), &[shown])?;
                    return Err(self.vm.raise(error));
                }
                // The output may double, and a number is padded before it is added.
                flags.width.map_or(Ok(()), |width| self.vm.check_native_room(3 * (self.output.len() + width)))?;
                if let [letter, after @ ..] = rest
                    && self.directive(*letter, flags)?
                {
                    template = after;
                    continue;
                }
            }
            self.output.push(byte);
        }
        Ok(())
    }
}

fn format(vm: &mut Vm, date: Gc<Date>, template: &[u8], encoding: Encoding) -> Result<Str> {
    let mut writer = Writer { date: *date.view(vm), vm, output: Vec::with_capacity(32), template };
    writer.format(template)?;
    Str::try_from_bytes(writer.vm, &writer.output, encoding)
}

fn format_given(vm: &mut Vm, date: Gc<Date>, template: Str) -> Result<Str> {
    if !template.encoding().is_ascii_compatible() {
        return Err(vm.error(Builtin::ArgumentError, "format should have ASCII compatible encoding"));
    }
    let bytes = template.bytes(vm).to_vec();
    format(vm, date, &bytes, template.encoding())
}

#[method(Date, "strftime")]
fn date_strftime(vm: &mut Vm, date: Gc<Date>, template: Option<Str>) -> Result<Str> {
    match template {
        Some(template) => format_given(vm, date, template),
        None => date_text(vm, date),
    }
}

#[method(DateTime, "strftime")]
fn time_strftime(vm: &mut Vm, date: Gc<Date>, template: Option<Str>) -> Result<Str> {
    match template {
        Some(template) => format_given(vm, date, template),
        None => time_text(vm, date),
    }
}

macro_rules! formats {
    ($($function:ident: $class:ident $($name:literal),+ = $template:literal;)*) => {$(
        #[method($class, $($name),+)]
        fn $function(vm: &mut Vm, date: Gc<Date>) -> Result<Str> {
            format(vm, date, $template, Encoding::US_ASCII)
        }
    )*};
}

formats! {
    date_text: Date "to_s", "iso8601", "xmlschema" = b"%Y-%m-%d";
    time_text: DateTime "to_s" = b"%Y-%m-%dT%H:%M:%S%:z";
    zone: DateTime "zone" = b"%:z";
    rfc3339: Date "rfc3339" = b"%Y-%m-%dT%H:%M:%S%:z";
    rfc2822: Date "rfc2822", "rfc822" = b"%a, %-d %b %Y %T %z";
    asctime: Date "asctime", "ctime" = b"%a %b %e %H:%M:%S %Y";
}

#[method(Date, "httpdate")]
fn httpdate(vm: &mut Vm, date: Gc<Date>) -> Result<Str> {
    let (day, second) = date.view(vm).universal();
    let universal = Gc::internal(vm, Date { day, second: second as i32, offset: 0, ..*date.view(vm) });
    format(vm, universal, b"%a, %d %b %Y %T GMT", Encoding::US_ASCII)
}

/// The first day of each Japanese era, its letter, and the year before its first.
const ERAS: [(i64, char, i64); 5] = [
    (2_458_605, 'R', 2018),
    (2_447_535, 'H', 1988),
    (2_424_875, 'S', 1925),
    (2_419_614, 'T', 1911),
    (2_405_160, 'M', 1867),
];

#[method(Date, "jisx0301")]
fn jisx0301(vm: &mut Vm, date: Gc<Date>) -> Result<Str> {
    let era = ERAS.iter().find(|era| date.view(vm).day >= era.0);
    let template =
        era.map_or("%F".into(), |(_, letter, base)| format!("{letter}{:02}.%m.%d", date.view(vm).civil().year - base));
    format(vm, date, template.as_bytes(), Encoding::US_ASCII)
}

#[method(Date, "__era_base", singleton)]
fn era_base(vm: &Vm, _: Value, letter: Str) -> Option<i64> {
    ERAS.iter().find(|era| letter.bytes(vm).eq_ignore_ascii_case(&[era.1 as u8])).map(|era| era.2)
}

#[method(DateTime, "iso8601", "xmlschema", "rfc3339")]
fn time_iso8601(vm: &mut Vm, date: Gc<Date>, digits: Option<i64>) -> Result<Str> {
    let fraction = digits.filter(|&digits| digits > 0).map(|digits| format!(".%{digits}N")).unwrap_or_default();
    format(vm, date, format!("%Y-%m-%dT%H:%M:%S{fraction}%:z").as_bytes(), Encoding::US_ASCII)
}

#[method(DateTime, "jisx0301")]
fn time_jisx0301(vm: &mut Vm, date: Gc<Date>, digits: Option<i64>) -> Result<Str> {
    let (text, whole) = (jisx0301(vm, date)?, time_iso8601(vm, date, digits)?);
    let time = whole.bytes(vm).iter().position(|&byte| byte == b'T').unwrap_or(0);
    text.append(vm, &whole.bytes(vm)[time..]).map(|()| text)
}

#[method(Date, "inspect")]
fn inspect(vm: &mut Vm, date: Gc<Date>) -> Result<Str> {
    let (class, (day, second)) = (vm.class_name_of(date.into()), date.view(vm).universal());
    let (text, nanosecond) = (vm.to_s(date.into())?.text(vm).into_owned(), vm.inspect_text(date.view(vm).nanosecond)?);
    let start = format!("{:.0}", date.view(vm).calendar.0).replace("inf", "Inf");
    let shown = format!("#<{class}: {text} (({day}j,{second}s,{nanosecond}n),{:+}s,{start}j)>", date.view(vm).offset);
    Ok(Str::from_bytes(vm, shown.as_bytes(), if shown.is_ascii() { Encoding::US_ASCII } else { Encoding::UTF_8 }))
}
