//! Reading and writing a BigDecimal.

use super::decimal::{Decimal, Kind, TooLarge, make_room};
use super::{fitting, make};
use boule_vm::{Builtin, Encoding, Result, Str, Value, Vm, method};
use dashu_int::UBig;

/// Appends a run of digits, which single underscores may separate, and gives the rest.
fn read_digits<'a>(mut text: &'a [u8], digits: &mut String) -> &'a [u8] {
    let start = digits.len();
    loop {
        match text {
            [digit @ b'0'..=b'9', rest @ ..] => {
                digits.push(char::from(*digit));
                text = rest;
            }
            [b'_', b'0'..=b'9', ..] if digits.len() > start => text = &text[1..],
            _ => return text,
        }
    }
}

fn read_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'+' | b'-'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

/// The number at the start of the text, and whether that is all of it.
pub fn parse(text: &[u8]) -> (Decimal, bool) {
    let (is_negative, rest) = read_sign(text.trim_ascii());
    if rest == b"Infinity" || text.trim_ascii() == b"NaN" {
        return (if rest == b"NaN" { Decimal::NAN } else { Decimal::infinity(is_negative) }, true);
    }
    let mut digits = String::new();
    let mut rest = read_digits(rest, &mut digits);
    let whole_digits = digits.len();
    match rest {
        b"_" if whole_digits > 0 => rest = b"",
        [b'.', fraction @ ..] => rest = read_digits(fraction, &mut digits),
        _ => {}
    }
    let mut exponent = whole_digits as i128 - digits.len() as i128;
    if let [b'e' | b'E' | b'd' | b'D', signed @ ..] = rest {
        let ((is_negative, unsigned), mut power) = (read_sign(signed), String::new());
        let after = read_digits(unsigned, &mut power);
        if !power.is_empty() {
            let power = power.parse::<u64>().unwrap_or(u64::MAX);
            exponent += if is_negative { -i128::from(power) } else { power.into() };
            rest = after;
        }
    }
    let number = Decimal::new(is_negative, digits.parse().unwrap_or(UBig::ZERO), exponent);
    // Text that is too small to keep is zero, whatever the mode says of underflow.
    let number = if exponent < 0 && number.is_out_of_range() { Decimal::zero(is_negative) } else { number };
    (number, rest.is_empty() && !digits.is_empty())
}

#[derive(Default)]
struct Style {
    plus: &'static str,
    /// How many digits go between spaces, or 0.
    group: usize,
    is_positional: bool,
}

impl Style {
    fn parse(text: &[u8]) -> Self {
        let plus = ["+", " "].into_iter().find(|sign| text.starts_with(sign.as_bytes())).unwrap_or("");
        let text = text[plus.len()..].trim_ascii_start();
        let count = text.iter().take_while(|byte| byte.is_ascii_digit());
        let group =
            count.fold(0usize, |group, digit| group.saturating_mul(10).saturating_add(usize::from(digit - b'0')));
        let is_positional = text.iter().find(|byte| !byte.is_ascii_digit()).is_some_and(|byte| b"fF".contains(byte));
        Self { plus, group, is_positional }
    }

    /// The first group may be short, so that the last ends at the point.
    fn grouped(&self, digits: &str, ends_at_point: bool) -> String {
        if self.group == 0 {
            return digits.into();
        }
        let shift = if ends_at_point { self.group - digits.len() % self.group } else { 0 };
        let spaced = |(index, digit): (usize, char)| {
            (index > 0 && (index + shift) % self.group == 0).then_some(' ').into_iter().chain([digit])
        };
        digits.chars().enumerate().flat_map(spaced).collect()
    }

    fn write(&self, number: &Decimal) -> std::result::Result<String, TooLarge> {
        let (sign, digits) = (if number.is_negative { "-" } else { self.plus }, number.digits.to_string());
        let point = digits.len() as i128 + number.exponent;
        let (whole, fraction) = match number.kind {
            Kind::NotANumber => return Ok("NaN".into()),
            Kind::Infinite => return Ok(format!("{sign}Infinity")),
            _ if number.is_zero() => return Ok(format!("{sign}0.0")),
            _ if !self.is_positional => return Ok(format!("{sign}0.{}e{point}", self.grouped(&digits, false))),
            _ if make_room(point.abs()).is_err() => return Err(TooLarge),
            _ if number.exponent >= 0 => (digits + &"0".repeat(number.exponent as usize), "0".into()),
            _ if point <= 0 => ("0".into(), "0".repeat(-point as usize) + &digits),
            _ => (digits[..point as usize].into(), digits[point as usize..].into()),
        };
        Ok(format!("{sign}{}.{}", self.grouped(&whole, true), self.grouped(&fraction, false)))
    }
}

pub fn scientific(number: &Decimal) -> String {
    Style::default().write(number).unwrap_or_default()
}

fn ascii(vm: &Vm, text: &str) -> Str {
    Str::from_bytes(vm, text.as_bytes(), Encoding::US_ASCII)
}

#[method(BigDecimal, "to_s")]
fn to_s(vm: &mut Vm, number: Decimal, style: Option<Value>) -> Result<Str> {
    let style = match style.and_then(Value::non_nil).map(|style| (style, style.as_string())) {
        None => Style::default(),
        Some((_, Some(text))) => Style::parse(text.bytes(vm)),
        Some((group, None)) => match vm.convert::<i64>(group)? {
            ..=0 => return Err(vm.error(Builtin::ArgumentError, "argument must be positive")),
            group => Style { group: group as usize, ..Style::default() },
        },
    };
    Str::try_from_bytes(vm, fitting(vm, style.write(&number))?.as_bytes(), Encoding::US_ASCII)
}

#[method(BigDecimal, "inspect")]
fn inspect(vm: &Vm, number: Decimal) -> Str {
    ascii(vm, &scientific(&number))
}

#[method(BigDecimal, "split")]
fn split(vm: &Vm, number: Decimal) -> [Value; 4] {
    let (sign, digits) = match number.kind {
        Kind::NotANumber => (0, "NaN".into()),
        Kind::Infinite => (1, "Infinity".into()),
        Kind::Finite => (1, number.digits.to_string()),
    };
    [
        if number.is_negative { -sign } else { sign }.into(),
        ascii(vm, &digits).into(),
        10.into(),
        vm.value(number.magnitude()),
    ]
}

#[method(BigDecimal, "_dump")]
fn dump(vm: &Vm, number: Decimal, _depth: Option<Value>) -> Str {
    Str::from_bytes(vm, format!("{}:{}", number.grouped_length(), scientific(&number)).as_bytes(), Encoding::BINARY)
}

#[method(BigDecimal, "_load", singleton)]
fn load(vm: &Vm, _: Value, text: Str) -> Result<Value> {
    let bytes = text.bytes(vm);
    match &bytes[bytes.iter().take_while(|byte| byte.is_ascii_digit()).count()..] {
        [b':', number @ ..] => make(vm, parse_strictly(vm, number)?),
        _ => Err(vm.error(Builtin::TypeError, "load failed: invalid character in the marshaled string")),
    }
}

pub fn parse_strictly(vm: &Vm, text: &[u8]) -> Result<Decimal> {
    let message = match parse(text) {
        (number, true) => return Ok(number),
        _ if text.contains(&0) => "string contains null byte".into(),
        _ => format!("invalid value for BigDecimal(): \"{}\"", String::from_utf8_lossy(text)),
    };
    Err(vm.error(Builtin::ArgumentError, message))
}

#[method(BigDecimal, "interpret_loosely", singleton)]
fn interpret_loosely(vm: &Vm, _: Value, text: Str) -> Result<Value> {
    make(vm, parse(text.bytes(vm)).0)
}
