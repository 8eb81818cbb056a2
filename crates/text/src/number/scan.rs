//! Reading numbers in Ruby's notations.

use crate::characters::is_space;
use dashu_int::ops::BitTest;
use dashu_int::{IBig, UBig};

/// Any greater exponent is read as this one.
const ENDLESS_EXPONENT: i64 = 1 << 61;

/// An Integer that has been read. A long one is still digits, since converting those can take long.
pub enum Numeral {
    Short(i64),
    Long { sign: i64, radix: u32, digits: String },
}

impl Numeral {
    pub fn number(&self) -> IBig {
        match self {
            Self::Short(small) => (*small).into(),
            Self::Long { sign, radix, digits } => IBig::from_str_radix(digits, *radix).unwrap_or_default() * sign,
        }
    }
}

/// What is left of a text. Each reader consumes as much as makes a number.
pub struct Scanner<'a>(&'a [u8]);

impl<'a> Scanner<'a> {
    pub fn after_spaces(text: &'a [u8]) -> Self {
        Self(&text[text.iter().take_while(|&&byte| is_space(byte)).count()..])
    }

    pub fn rest(&self) -> &'a [u8] {
        self.0
    }

    pub fn is_finished(&self) -> bool {
        self.0.iter().all(|&byte| is_space(byte))
    }

    fn skip(&mut self, choices: &[u8]) -> bool {
        let found = self.0.first().is_some_and(|byte| choices.contains(byte));
        self.0 = &self.0[usize::from(found)..];
        found
    }

    /// Consumes any sign, and tells whether it was a minus.
    fn sign(&mut self) -> bool {
        !self.skip(b"+") && self.skip(b"-")
    }

    fn has_digit_at(&self, offset: usize, radix: u32) -> bool {
        self.0.get(offset).is_some_and(|&byte| char::from(byte).is_digit(radix))
    }

    /// Digits, with single underscores between them.
    fn digit_run(&mut self, radix: u32) -> &'a [u8] {
        let mut len = 0;
        while self.has_digit_at(len, radix) {
            len += if self.0.get(len + 1) == Some(&b'_') && self.has_digit_at(len + 2, radix) { 2 } else { 1 };
        }
        self.0.split_off(..len).unwrap_or_default()
    }

    fn digits(&mut self, radix: u32) -> String {
        without_underscores(self.digit_run(radix))
    }

    /// Consumes a prefix such as `0x` if `radix` allows it. Any prefix overrides a radix below one.
    fn radix(&mut self, radix: i32) -> u32 {
        let prefixed = match self.0 {
            [b'0', b'x' | b'X', ..] => 16,
            [b'0', b'd' | b'D', ..] => 10,
            [b'0', b'o' | b'O', ..] => 8,
            [b'0', b'b' | b'B', ..] => 2,
            [b'0', _, ..] if radix <= 0 => return 8,
            _ => 0,
        };
        if prefixed != 0 && (radix <= 0 || radix == prefixed) {
            self.0 = &self.0[2..];
            return prefixed as u32;
        }
        if (-1..=0).contains(&radix) { 10 } else { radix.unsigned_abs() }
    }

    pub fn integer(&mut self, radix: i32) -> Option<Numeral> {
        let sign = if self.sign() { -1 } else { 1 };
        let radix = self.radix(radix);
        let run = self.digit_run(radix);
        let mut digits = run.iter().filter_map(|&byte| char::from(byte).to_digit(radix));
        match digits.try_fold(0i64, |sum, digit| sum.checked_mul(radix.into())?.checked_add(digit.into())) {
            Some(small) => (!run.is_empty()).then_some(Numeral::Short(sign * small)),
            None => Some(Numeral::Long { sign, radix, digits: without_underscores(run) }),
        }
    }

    /// The digits before and after a point, of which there is at least one.
    fn mantissa(&mut self, radix: u32) -> Option<(String, String)> {
        let whole = self.digits(radix);
        let has_point = (!whole.is_empty() || self.has_digit_at(1, radix)) && self.skip(b".");
        let fraction = if has_point { self.digits(radix) } else { String::new() };
        (whole.len() + fraction.len() > 0).then_some((whole, fraction))
    }

    fn exponent(&mut self, markers: &[u8]) -> i64 {
        let mut ahead = Scanner(self.0);
        let (has_marker, sign, digits) = (ahead.skip(markers), if ahead.sign() { -1 } else { 1 }, ahead.digits(10));
        if !has_marker || digits.is_empty() {
            return 0;
        }
        *self = ahead;
        sign * digits.parse().unwrap_or(i64::MAX).min(ENDLESS_EXPONENT)
    }

    /// A Float, and whether it is in range: neither infinite, nor zero for a number that is not.
    pub fn float(&mut self, allows_hexadecimal: bool) -> Option<(f64, bool)> {
        let sign = if self.sign() { -1.0 } else { 1.0 };
        let radix = if allows_hexadecimal && self.radix_is_hexadecimal() { 16 } else { 10 };
        if let Some(size) = (radix == 10).then(|| self.plain_decimal()).flatten() {
            return Some((sign * size, true));
        }
        let (whole, fraction) = self.mantissa(radix)?;
        let size = if radix == 16 {
            let exponent = self.exponent(b"pP") - 4 * fraction.len() as i64;
            scaled_by_twos(&UBig::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?, exponent)
        } else {
            format!("{whole}.{fraction}e{}", self.exponent(b"eE")).parse().ok()?
        };
        let is_zero = || whole.bytes().chain(fraction.bytes()).all(|digit| digit == b'0');
        Some((sign * size, size.is_finite() && (size != 0.0 || is_zero())))
    }

    /// Reads all that is left, if it is a few digits with at most a point among them.
    fn plain_decimal(&mut self) -> Option<f64> {
        /// So many digits, and ten to their count, are exact as Floats, so one division rounds rightly.
        const MOST_DIGITS: usize = 15;
        if self.0.len() > MOST_DIGITS || !self.0.first()?.is_ascii_digit() || !self.0.last()?.is_ascii_digit() {
            return None;
        }
        let (mut number, mut scale) = (0_i64, None);
        for &byte in self.0 {
            match (byte, scale) {
                (b'0'..=b'9', _) => {
                    (number, scale) = (10 * number + i64::from(byte - b'0'), scale.map(|scale| 10 * scale))
                }
                (b'.', None) => scale = Some(1_i64),
                _ => return None,
            }
        }
        self.0 = b"";
        Some(number as f64 / scale.unwrap_or(1) as f64)
    }

    fn radix_is_hexadecimal(&mut self) -> bool {
        matches!(self.0, [b'0', b'x' | b'X', ..]) && self.radix(16) == 16
    }

    /// A decimal as its digits and the power of ten that scales them.
    fn exact_decimal(&mut self) -> Option<(IBig, i64)> {
        let (whole, fraction) = self.mantissa(10)?;
        let exponent = self.exponent(b"eE") - fraction.len() as i64;
        Some(((whole + &fraction).parse().ok()?, exponent))
    }

    /// A numerator, a denominator, and the power of ten that scales their quotient.
    pub fn rational(&mut self) -> Option<[IBig; 3]> {
        let sign = if self.sign() { -1 } else { 1 };
        let (numerator, up) = self.exact_decimal()?;
        let has_denominator = self.has_digit_at(1, 10) && self.skip(b"/");
        let (denominator, down) = if has_denominator { self.exact_decimal()? } else { (IBig::ONE, 0) };
        Some([numerator * sign, denominator, (up - down).into()])
    }
}

/// `mantissa * 2 ** exponent`, for a mantissa that may itself be beyond the Floats.
fn scaled_by_twos(mantissa: &UBig, exponent: i64) -> f64 {
    let dropped = mantissa.bit_len().saturating_sub(64);
    // The lowest bit stands for all that are dropped, so that they are never taken for a tie.
    let is_inexact = mantissa.trailing_zeros().is_some_and(|zeros| zeros < dropped);
    let leading = u64::try_from(mantissa >> dropped).unwrap_or_default() | u64::from(is_inexact);
    libm::scalbn(leading as f64, (exponent + dropped as i64).clamp(-5000, 5000) as i32)
}

fn without_underscores(run: &[u8]) -> String {
    run.iter().filter(|&&byte| byte != b'_').map(|&byte| char::from(byte)).collect()
}

/// The Integer that all of `text` spells.
pub fn strict_numeral(text: &[u8], radix: i32) -> Option<Numeral> {
    let mut scanner = Scanner::after_spaces(text);
    scanner.integer(radix).filter(|_| scanner.is_finished())
}
