//! Exact sums and products of the numbers that fit a machine word, as amounts of money do.

use super::decimal::Kind;
use super::mode::Mode;
use super::{Stored, wrap};
use boule_vm::{Value, Vm};

/// `digits * 10 ** exponent`. It is never zero, whose sign has rules of its own.
#[derive(Clone, Copy)]
pub struct Small {
    digits: i64,
    exponent: i32,
}

impl Small {
    #[inline]
    fn of(value: Value) -> Option<Self> {
        let small = match value.as_record::<Stored>() {
            Some(stored) => {
                let size = stored.digits.as_fixnum().filter(|_| stored.kind == Kind::Finite)?;
                let exponent = i128::from(stored.exponent_high) << 64 | i128::from(stored.exponent);
                Self { digits: if stored.is_negative { -size } else { size }, exponent: exponent.try_into().ok()? }
            }
            None => Self { digits: value.as_fixnum()?, exponent: 0 },
        };
        (small.digits != 0).then_some(small)
    }

    #[inline]
    fn digits_at(self, exponent: i32) -> Option<i64> {
        self.digits.checked_mul(10_i64.checked_pow(self.exponent.abs_diff(exponent))?)
    }
}

#[inline]
pub fn sum(left: Small, right: Small) -> Option<Small> {
    let exponent = left.exponent.min(right.exponent);
    let digits = left.digits_at(exponent)?.checked_add(right.digits_at(exponent)?)?;
    (digits != 0).then_some(Small { digits, exponent })
}

#[inline]
pub fn difference(left: Small, right: Small) -> Option<Small> {
    sum(left, Small { digits: -right.digits, ..right })
}

#[inline]
pub fn product(left: Small, right: Small) -> Option<Small> {
    Some(Small { digits: left.digits.checked_mul(right.digits)?, exponent: left.exponent.checked_add(right.exponent)? })
}

/// `None` unless both operands and the result are small, and no limit is set on digits.
#[inline]
pub fn operate(vm: &Vm, own: Value, other: Value, operation: impl Fn(Small, Small) -> Option<Small>) -> Option<Value> {
    let result = operation(Small::of(own)?, Small::of(other)?).filter(|_| Mode::current(vm).limit == 0)?;
    let (mut size, mut exponent) = (result.digits.checked_abs()?, i64::from(result.exponent));
    while size % 10 == 0 {
        (size, exponent) = (size / 10, exponent + 1);
    }
    let stored = Stored {
        kind: Kind::Finite,
        is_negative: result.digits < 0,
        digits: Value::fixnum(size)?,
        exponent: exponent as u64,
        exponent_high: (exponent >> 63) as i8,
    };
    Some(wrap(vm, stored))
}
