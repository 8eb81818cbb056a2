//! `round`, `floor`, `ceil` and `truncate` of Integer and Float, and the rounded division under Rational's.

use super::arithmetic::integer_quotient;
use super::{big, huge};
use crate::numbers::float::{decompose, truncate_to_integer};
use crate::numbers::integer::MOST_BITS;
use crate::protocol::arguments::Int;
use crate::strings::encoding::require_ascii_compatible;
use boule_vm::{Builtin, Keywords, Result, Symbol, Value, Vm, method, sym};
use dashu_int::ops::{BitTest, UnsignedAbs};
use dashu_int::{IBig, Sign};
use std::cmp::Ordering;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Floor,
    Ceiling,
    Truncate,
    HalfUp,
    HalfDown,
    HalfEven,
}

impl Rounding {
    /// From the `half:` option.
    fn to_nearest(vm: &mut Vm, half: Option<Value>) -> Result<Self> {
        let Some(half) = half.and_then(Value::non_nil) else { return Ok(Self::HalfUp) };
        let name = match half.as_symbol() {
            Some(name) => name.to_string(),
            None => match vm.try_to_string(half)? {
                Some(name) => require_ascii_compatible(vm, name).map(|()| name.text(vm).into_owned())?,
                None => vm.inspect_text(half)?,
            },
        };
        match name.to_ascii_lowercase().as_str() {
            "up" => Ok(Self::HalfUp),
            "down" => Ok(Self::HalfDown),
            "even" => Ok(Self::HalfEven),
            _ => Err(vm.error(Builtin::ArgumentError, format!("invalid rounding mode: {name}"))),
        }
    }

    fn from_keywords(vm: &mut Vm, keywords: Keywords<'_>) -> Result<Self> {
        let [half] = keywords.take(vm, [sym!("half")])?;
        Self::to_nearest(vm, half)
    }

    /// The rounded quotient by a positive divisor.
    fn divide(self, vm: &mut Vm, dividend: IBig, divisor: &IBig) -> Result<IBig> {
        let is_negative = dividend.sign() == Sign::Negative;
        let (below, rest) = huge::floored_division(vm, dividend, divisor.clone())?;
        let goes_up = !rest.is_zero() && self.goes_up(is_negative, below.bit(0), (&rest << 1usize).cmp(divisor));
        Ok(below + u8::from(goes_up))
    }

    /// For a quotient that is not whole: `is_odd` is about the integer below it, and `against_half` about the rest.
    fn goes_up(self, is_negative: bool, is_odd: bool, against_half: Ordering) -> bool {
        match (self, against_half) {
            (Self::Floor, _) => false,
            (Self::Ceiling, _) => true,
            (Self::Truncate, _) | (Self::HalfDown, Ordering::Equal) => is_negative,
            (Self::HalfUp, Ordering::Equal) => !is_negative,
            (Self::HalfEven, Ordering::Equal) => is_odd,
            _ => against_half.is_gt(),
        }
    }

    #[inline]
    fn whole(self, float: f64) -> f64 {
        match self {
            Self::Floor => float.floor(),
            Self::Ceiling => float.ceil(),
            Self::HalfDown if float.fract().abs() == 0.5 => float.trunc(),
            Self::Truncate => float.trunc(),
            Self::HalfUp | Self::HalfDown => float.round(),
            Self::HalfEven => float.round_ties_even(),
        }
    }

    /// Rounds a finite Float. A boundary that is nearest to this very Float counts as reached, so 2.675 is a tie.
    fn to_places(self, vm: &mut Vm, float: f64, places: i32) -> Result<f64> {
        let (mantissa, exponent) = decompose(float);
        let magnitude = exponent + 53;
        if places >= 17 - if magnitude > 0 { magnitude / 4 } else { magnitude / 3 - 1 } {
            return Ok(float);
        }
        let goes_outwards = self == if float < 0.0 { Self::Floor } else { Self::Ceiling };
        if places < -magnitude / 4 && !goes_outwards {
            return Ok(0.0);
        }
        if places > 14 {
            let unit = IBig::from(10).pow(places as usize);
            let scaled = IBig::from(mantissa) * &unit;
            let kept = self.divide(vm, scaled, &(IBig::ONE << exponent.unsigned_abs() as usize))?;
            return integer_quotient(vm, kept, unit);
        }
        let (scale, size) = (10_u64.pow(places as u32) as f64, float.abs());
        let nearest = (size * scale).round();
        let kept = match self {
            Self::HalfEven => {
                let (whole, fraction) = (size.trunc() * scale, size.fract() * scale);
                let below = whole + fraction.trunc();
                let is_tie = fraction.fract() == 0.5 || (below + 0.5) / scale <= size;
                let goes_up = fraction.fract() > 0.5 || is_tie && below % 2.0 == 1.0;
                whole + (fraction.trunc() + f64::from(goes_up))
            }
            Self::HalfUp => nearest + f64::from((nearest + 0.5) / scale <= size),
            // In CRuby a tie that goes down to zero loses its sign.
            Self::HalfDown if nearest == 1.0 && 0.5 / scale >= size => return Ok(0.0),
            Self::HalfDown => nearest - f64::from((nearest - 0.5) / scale >= size),
            Self::Floor if (self.whole(float * scale) + 1.0) / scale <= float => {
                (self.whole(float * scale) + 1.0).abs()
            }
            Self::Truncate if float > 0.0 => return Self::Floor.to_places(vm, float, places),
            _ => self.whole(float * scale).abs(),
        };
        Ok((kept / scale).copysign(float))
    }

    fn to_tens(self, vm: &mut Vm, integer: IBig, zeros: usize) -> Result<Value> {
        let can_go_outwards = matches!(self, Self::Floor | Self::Ceiling);
        if integer.is_zero() || !can_go_outwards && zeros > (&integer).unsigned_abs().bit_len() {
            return Ok(0.into());
        }
        if zeros > MOST_BITS / 256 {
            return Err(vm.error(Builtin::ArgumentError, "exponent is too large"));
        }
        let unit = huge::power(vm, 10.into(), zeros, 4 * zeros)?;
        let units = self.divide(vm, integer, &unit)?;
        let rounded = huge::multiply(vm, units, unit)?;
        vm.try_big_integer(&rounded)
    }

    #[inline]
    fn apply(self, vm: &mut Vm, number: Value, places: Option<Int>) -> Result<Value> {
        let places = places.map_or(0, |places| places.0);
        match (number.as_float(), places) {
            (None, 0..) => Ok(number),
            (None, _) => self.to_tens(vm, big(number), places.unsigned_abs() as usize),
            (Some(float), 0) => truncate_to_integer(vm, self.whole(float)),
            (Some(float), 1..) if !float.is_finite() || float == 0.0 => Ok(number),
            (Some(float), 1..) => self.to_places(vm, float, places).map(|rounded| vm.float(rounded)),
            (Some(float), _) => {
                let whole = if matches!(self, Self::Floor | Self::Ceiling) { self.whole(float) } else { float };
                let whole = big(truncate_to_integer(vm, whole)?);
                self.to_tens(vm, whole, places.unsigned_abs() as usize)
            }
        }
    }
}

#[method(Integer, "round")]
#[method(Float, "round")]
fn round(vm: &mut Vm, number: Value, places: Option<Int>, keywords: Keywords<'_>) -> Result<Value> {
    let rounding = if keywords.is_empty() { Rounding::HalfUp } else { Rounding::from_keywords(vm, keywords)? };
    rounding.apply(vm, number, places)
}

#[method(Integer, "floor")]
#[method(Float, "floor")]
fn floor(vm: &mut Vm, number: Value, places: Option<Int>) -> Result<Value> {
    Rounding::Floor.apply(vm, number, places)
}

#[method(Integer, "ceil")]
#[method(Float, "ceil")]
fn ceil(vm: &mut Vm, number: Value, places: Option<Int>) -> Result<Value> {
    Rounding::Ceiling.apply(vm, number, places)
}

#[method(Integer, "truncate")]
#[method(Float, "truncate")]
fn truncate(vm: &mut Vm, number: Value, places: Option<Int>) -> Result<Value> {
    Rounding::Truncate.apply(vm, number, places)
}

/// The quotient by a positive divisor, rounded as the method named `manner` would.
#[method(Integer, "__rounded_quotient")]
fn rounded_quotient(vm: &mut Vm, dividend: Value, divisor: Value, manner: Symbol, half: Value) -> Result<Value> {
    let rounding = match manner.bytes() {
        b"floor" => Rounding::Floor,
        b"ceil" => Rounding::Ceiling,
        b"truncate" => Rounding::Truncate,
        _ => Rounding::to_nearest(vm, Some(half))?,
    };
    if let (Some(dividend), Some(divisor @ 1..)) = (dividend.as_fixnum(), divisor.as_fixnum()) {
        let (below, rest) = (dividend.div_euclid(divisor), dividend.rem_euclid(divisor));
        let goes_up = rest != 0 && rounding.goes_up(dividend < 0, below & 1 != 0, (2 * rest).cmp(&divisor));
        return Ok(vm.integer(below + i64::from(goes_up)));
    }
    let (dividend, divisor): (IBig, IBig) = (vm.convert(dividend)?, vm.convert(divisor)?);
    rounding.divide(vm, dividend, &divisor).and_then(|quotient| vm.try_big_integer(&quotient))
}
