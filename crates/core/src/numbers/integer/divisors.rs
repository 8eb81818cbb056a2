//! The greatest common divisor, in less than quadratic time.
//!
//! The leading halves of two numbers decide the first of Euclid's steps, so those are found from them, by recursion.
//! Each step keeps the divisors that the numbers have in common, so one that turns out wrong only costs time.

use crate::numbers::numeric::huge::{self, multiply, truncated_division, words_in};
use boule_vm::{Builtin, Result, Value, Vm, method};
use dashu_int::ops::{Abs, BitTest, Gcd};
use dashu_int::{IBig, Sign};

/// Below this many words, the library's quadratic method is faster.
const LEAST_HALVED: usize = 4096;

/// A number, and the factors by which it is a sum of the two that its reduction began with.
type Row = [IBig; 3];

/// Euclid's steps on numbers of two words, until the smaller is below `2 ** goal`.
fn reduce_short(mut larger: u128, mut smaller: u128, goal: usize) -> [Row; 2] {
    let (mut upper, mut lower) = ([1_i128, 0], [0_i128, 1]);
    while smaller >> goal != 0 {
        let quotient = larger / smaller;
        (larger, smaller) = (smaller, larger - quotient * smaller);
        (upper, lower) = (lower, [0, 1].map(|place| upper[place] - quotient as i128 * lower[place]));
    }
    [(larger, upper), (smaller, lower)].map(|(number, [first, second])| [number.into(), first.into(), second.into()])
}

/// The sum of two rows' multiples, or its negation.
fn combine(vm: &mut Vm, [_, first, second]: &Row, rows: &[Row; 2]) -> Result<Row> {
    let mut sum = Row::default();
    for (place, term) in sum.iter_mut().enumerate() {
        *term = multiply(vm, first.clone(), rows[0][place].clone())?
            + multiply(vm, second.clone(), rows[1][place].clone())?;
    }
    Ok(if sum[0].sign() == Sign::Negative { sum.map(|term| -term) } else { sum })
}

/// Reduces two numbers until the smaller has half as many bits as the larger had.
fn halve(vm: &mut Vm, larger: IBig, smaller: IBig) -> Result<[Row; 2]> {
    let goal = larger.bit_len() / 2 + 1;
    if let (Ok(larger), Ok(smaller)) = (u128::try_from(&larger), u128::try_from(&smaller)) {
        return Ok(reduce_short(larger, smaller, goal));
    }
    let mut rows = [[larger, IBig::ONE, IBig::ZERO], [smaller, IBig::ZERO, IBig::ONE]];
    while rows[1][0].bit_len() > goal {
        vm.poll()?;
        let len = rows[0][0].bit_len();
        let ignored = len - (2 * (len - goal)).min(goal.max(128));
        let [top, other_top] = [0, 1].map(|row| &rows[row][0] >> ignored);
        let [upper, lower] = halve(vm, top, other_top)?;
        rows = [combine(vm, &upper, &rows)?, combine(vm, &lower, &rows)?];
        rows.sort_by(|left, right| right[0].cmp(&left[0]));
        if rows[1][0].bit_len() > goal {
            let (quotient, _) = truncated_division(vm, rows[0][0].clone(), rows[1][0].clone())?;
            rows[0] = combine(vm, &[IBig::ZERO, IBig::ONE, -quotient], &rows)?;
            rows.swap(0, 1);
        }
    }
    Ok(rows)
}

/// The two must not both be zero.
pub fn common_divisor(vm: &mut Vm, left: IBig, right: IBig) -> Result<IBig> {
    let (left, right) = (left.abs(), right.abs());
    let (mut larger, mut smaller) = if left > right { (left, right) } else { (right, left) };
    while words_in(&larger) >= LEAST_HALVED && !smaller.is_zero() {
        if 2 * words_in(&smaller) > words_in(&larger) {
            [[larger, ..], [smaller, ..]] = halve(vm, larger, smaller)?;
        }
        if !smaller.is_zero() {
            (larger, smaller) = (smaller.clone(), truncated_division(vm, larger, smaller)?.1);
        }
    }
    Ok(larger.gcd(smaller).into())
}

#[method(Integer, "gcd")]
fn gcd(vm: &mut Vm, integer: Value, other: Value) -> Result<Value> {
    if let (Some(mut left), Some(mut right)) = (integer.as_fixnum(), other.as_fixnum()) {
        while right != 0 {
            (left, right) = (right, left % right);
        }
        return Ok(vm.integer(left.abs()));
    }
    if !other.is_integer() {
        return Err(vm.error(Builtin::TypeError, "not an integer"));
    }
    let [left, right] = huge::operands(vm, [integer, other])?;
    let divisor = common_divisor(vm, left, right)?;
    vm.try_big_integer(&divisor)
}
