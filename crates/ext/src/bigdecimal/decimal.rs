//! Decimal numbers of any size, and their arithmetic. Knows no Ruby.

use boule_heap::outside::has_room;
use dashu_int::UBig;
use dashu_int::ops::DivRem;
use std::cmp::Ordering;
use std::ops::RangeInclusive;

/// No result may need more digits than this.
const MOST_DIGITS: i128 = 1 << 30;

/// The magnitudes that can be kept. The greatest ends the last whole group of nine digits.
const MAGNITUDES: RangeInclusive<i128> = i64::MIN as i128..=i64::MAX as i128 / 9 * 9;

/// The memory that work on a number takes, per digit: operands, result and scratch space.
const DIGIT_COST: usize = 4;

pub struct TooLarge;

pub fn make_room(digits: i128) -> Result<(), TooLarge> {
    if digits <= MOST_DIGITS && has_room(DIGIT_COST * digits.max(0) as usize) { Ok(()) } else { Err(TooLarge) }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Finite,
    Infinite,
    NotANumber,
}

/// In the order of the library's constants, which start at 1.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Up = 1,
    Down,
    HalfUp,
    HalfDown,
    Ceiling,
    Floor,
    HalfEven,
}

/// `digits * 10 ** exponent`. The digits do not end in a zero, and zero has exponent 0.
#[derive(Clone)]
pub struct Decimal {
    pub kind: Kind,
    pub is_negative: bool,
    pub digits: UBig,
    /// Wider than any exponent that is kept, so that arithmetic on it cannot overflow.
    pub exponent: i128,
}

pub fn power_of_ten(count: i128) -> Result<UBig, TooLarge> {
    match count {
        0..=38 => Ok(10u128.pow(count as u32).into()),
        39.. => make_room(count).map(|()| UBig::from(10u8).pow(count as usize)),
        _ => Err(TooLarge),
    }
}

impl Decimal {
    pub const NAN: Self = Self { kind: Kind::NotANumber, is_negative: false, digits: UBig::ZERO, exponent: 0 };

    pub fn infinity(is_negative: bool) -> Self {
        Self { kind: Kind::Infinite, is_negative, ..Self::NAN }
    }

    pub fn zero(is_negative: bool) -> Self {
        Self { kind: Kind::Finite, is_negative, ..Self::NAN }
    }

    pub fn new(is_negative: bool, mut digits: UBig, mut exponent: i128) -> Self {
        match u64::try_from(&digits) {
            Ok(0) => return Self::zero(is_negative),
            Ok(mut small) => {
                while small % 10 == 0 {
                    (small, exponent) = (small / 10, exponent + 1);
                }
                digits = small.into();
            }
            Err(_) if &digits % 10u8 == 0 => exponent += digits.remove(&10u8.into()).unwrap_or(0) as i128,
            Err(_) => {}
        }
        Self { kind: Kind::Finite, is_negative, digits, exponent }
    }

    pub fn is_finite(&self) -> bool {
        self.kind == Kind::Finite
    }

    pub fn is_nan(&self) -> bool {
        self.kind == Kind::NotANumber
    }

    pub fn is_zero(&self) -> bool {
        self.is_finite() && self.digits.is_zero()
    }

    /// The number of significant digits.
    pub fn length(&self) -> i128 {
        match u64::try_from(&self.digits) {
            Ok(small) => small.checked_ilog10().map_or(0, |log| i128::from(log) + 1),
            Err(_) => self.digits.ilog(&10u8.into()) as i128 + 1,
        }
    }

    /// The exponent when it is written as `0.digits`.
    pub fn magnitude(&self) -> i128 {
        self.length() + self.exponent
    }

    pub fn is_out_of_range(&self) -> bool {
        self.exponent.abs() > 1 << 62 && !MAGNITUDES.contains(&self.magnitude())
    }

    /// Its digits, counting the zeros between them and the point.
    pub fn precision(&self) -> i128 {
        self.magnitude().max(0) - self.exponent.min(0)
    }

    /// The digits that it would take in groups of nine from the point.
    pub fn grouped_length(&self) -> i128 {
        9 * ((self.magnitude() + 8).div_euclid(9) - self.exponent.div_euclid(9)).max(1)
    }

    pub fn negated(self) -> Self {
        Self { is_negative: !self.is_negative && !self.is_nan(), ..self }
    }

    /// Rounds to a multiple of `10 ** exponent`.
    pub fn rounded_at(self, exponent: i128, mode: Rounding) -> Self {
        let dropped = exponent - self.exponent;
        if dropped <= 0 || self.digits.is_zero() {
            return self;
        }
        let (kept, half) = match (dropped <= self.length()).then(|| power_of_ten(dropped).ok()).flatten() {
            Some(unit) => {
                let (kept, rest) = self.digits.div_rem(&unit);
                (kept, (rest << 1).cmp(&unit))
            }
            None => (UBig::ZERO, Ordering::Less),
        };
        // The last digit is not zero, so something has been dropped.
        let goes_up = match mode {
            Rounding::Up => true,
            Rounding::Down => false,
            Rounding::Ceiling => !self.is_negative,
            Rounding::Floor => self.is_negative,
            Rounding::HalfUp => half.is_ge(),
            Rounding::HalfDown => half.is_gt(),
            Rounding::HalfEven => half.is_gt() || half.is_eq() && &kept % 2u8 == 1,
        };
        Self::new(self.is_negative, kept + u8::from(goes_up), exponent)
    }

    /// Keeps `count` significant digits, or all if that is 0.
    pub fn rounded_to(self, count: i128, mode: Rounding) -> Self {
        let exponent = if count == 0 { self.exponent } else { self.magnitude() - count };
        self.rounded_at(exponent, mode)
    }

    pub fn digits_at(&self, exponent: i128) -> Result<UBig, TooLarge> {
        Ok(if self.digits.is_zero() { UBig::ZERO } else { &self.digits * power_of_ten(self.exponent - exponent)? })
    }

    pub fn compare_size(&self, other: &Self) -> Ordering {
        let rank = |number: &Self| (!number.is_finite(), !number.digits.is_zero(), number.magnitude());
        rank(self).cmp(&rank(other)).then_with(|| {
            let exponent = self.exponent.min(other.exponent);
            self.digits_at(exponent).ok().cmp(&other.digits_at(exponent).ok())
        })
    }

    pub fn compare(&self, other: &Self) -> Option<Ordering> {
        let sign = |number: &Self| if number.is_zero() { 0 } else { 1 - 2 * i8::from(number.is_negative) };
        let by_size = || if self.is_negative { other.compare_size(self) } else { self.compare_size(other) };
        (!self.is_nan() && !other.is_nan()).then(|| sign(self).cmp(&sign(other)).then_with(by_size))
    }

    /// Exact if `count` is 0, and otherwise right once it is rounded to that many digits.
    pub fn add(self, other: Self, count: i128) -> Result<Self, TooLarge> {
        let (large, mut small) = if self.compare_size(&other).is_ge() { (self, other) } else { (other, self) };
        let signs_differ = large.is_negative != small.is_negative;
        if large.is_nan() || small.is_nan() || !small.is_finite() && signs_differ {
            return Ok(Self::NAN);
        }
        if !large.is_finite() || small.is_zero() {
            return Ok(Self { is_negative: large.is_negative && !(large.is_zero() && signs_differ), ..large });
        }
        // Far below every digit that counts, any number rounds as any other does.
        let negligible = large.exponent.min(large.magnitude() - count) - 3;
        if count > 0 && small.magnitude() < negligible {
            (small.digits, small.exponent) = (UBig::ONE, negligible);
        }
        let exponent = large.exponent.min(small.exponent);
        let (left, right) = (large.digits_at(exponent)?, small.digits_at(exponent)?);
        let digits = if signs_differ { left - right } else { left + right };
        Ok(Self::new(large.is_negative && !digits.is_zero(), digits, exponent))
    }

    pub fn multiply(&self, other: &Self) -> Result<Self, TooLarge> {
        let is_negative = self.is_negative != other.is_negative;
        Ok(match (self.kind, other.kind) {
            (Kind::Finite, Kind::Finite) => {
                let words = self.digits.as_words().len() + other.digits.as_words().len();
                make_room(i128::from(u64::MAX.ilog10()) * words as i128)?;
                Self::new(is_negative, &self.digits * &other.digits, self.exponent + other.exponent)
            }
            _ if self.is_nan() || other.is_nan() || self.is_zero() || other.is_zero() => Self::NAN,
            _ => Self::infinity(is_negative),
        })
    }

    /// Right once it is rounded to `count` digits.
    pub fn divide(&self, other: &Self, count: i128) -> Result<Self, TooLarge> {
        let is_negative = self.is_negative != other.is_negative;
        if self.is_nan()
            || other.is_nan()
            || self.is_zero() && other.is_zero()
            || !self.is_finite() && !other.is_finite()
        {
            return Ok(Self::NAN);
        }
        if !self.is_finite() || other.is_zero() {
            return Ok(Self::infinity(is_negative));
        }
        if !other.is_finite() || self.is_zero() {
            return Ok(Self::zero(is_negative));
        }
        let shift = (count + 1 + other.length() - self.length()).max(0);
        let (quotient, rest) = (&self.digits * power_of_ten(shift)?).div_rem(&other.digits);
        // One more digit stands for whatever is left.
        let digits = quotient * 10u8 + u8::from(!rest.is_zero());
        Ok(Self::new(is_negative, digits, self.exponent - other.exponent - shift - 1))
    }

    /// The quotient towards zero, and the remainder. Both are finite, and `other` is not zero.
    pub fn truncated_division(&self, other: &Self) -> Result<(Self, Self), TooLarge> {
        if self.compare_size(other).is_lt() {
            return Ok((Self::zero(false), self.clone()));
        }
        let exponent = self.exponent.min(other.exponent);
        let (quotient, rest) = self.digits_at(exponent)?.div_rem(other.digits_at(exponent)?);
        let rest = Self::new(self.is_negative && !rest.is_zero(), rest, exponent);
        Ok((Self::new(self.is_negative != other.is_negative, quotient, 0), rest))
    }
}
