//! Arithmetic on Integers of any size. The library that does it aborts without memory and cannot be interrupted,
//! so its memory is asked for first, and a long step runs on a thread that can be left behind.

use super::{big, zero_division};
use boule_vm::{Result, Value, Vm};
use dashu_int::ops::DivRem;
use dashu_int::{IBig, UBig};
use std::sync::{Arc, mpsc};
use std::time::Duration;

/// Multiplying or dividing by fewer words than this takes linear time, and little memory besides the result.
const LEAST_COSTLY: usize = 64;
/// Steps on this many words take some hundredths of a second.
const LEAST_SLOW: usize = 1 << 17;

pub fn word_count(integer: Value) -> usize {
    integer.with_big_digits(|_, words| words.len()).unwrap_or(1)
}

pub fn words_in(number: &IBig) -> usize {
    number.as_sign_words().1.len()
}

/// The numbers in some Integers, if there is room for them and for a result of their size.
#[inline]
pub fn operands<const N: usize>(vm: &Vm, integers: [Value; N]) -> Result<[IBig; N]> {
    vm.check_native_room(20 * integers.into_iter().map(word_count).sum::<usize>())?;
    Ok(integers.map(big))
}

/// Does work that costs about as much as multiplying numbers of these many words.
#[inline]
pub fn compute<T: Send + 'static>(
    vm: &mut Vm,
    [left, right]: [usize; 2],
    work: impl Fn() -> T + Send + Sync + 'static,
) -> Result<T> {
    let is_costly = left.min(right) >= LEAST_COSTLY;
    vm.check_native_room((left + right) * if is_costly { 80 } else { 20 })?;
    if is_costly && left + right >= LEAST_SLOW { compute_aside(vm, Arc::new(work)) } else { Ok(work()) }
}

#[cold]
fn compute_aside<T: Send + 'static>(vm: &mut Vm, work: Arc<dyn Fn() -> T + Send + Sync>) -> Result<T> {
    let ((sender, receiver), waiter, process) = (mpsc::channel(), std::thread::current(), std::process::id());
    let shared = work.clone();
    let run = move || {
        // Nobody is listening if the wait was interrupted.
        if sender.send(shared()).is_ok() {
            waiter.unpark();
        }
    };
    let has_thread = std::thread::Builder::new().spawn(run).is_ok();
    // A signal's handler may fork, and the child has no such thread.
    while has_thread && process == std::process::id() {
        if let Ok(result) = receiver.try_recv() {
            return Ok(result);
        }
        // The limit is for a wake-up that a handler's own wait has taken.
        crate::protocol::threading::nap(vm, Duration::from_millis(100))?;
    }
    Ok(work())
}

pub fn multiply(vm: &mut Vm, left: IBig, right: IBig) -> Result<IBig> {
    compute(vm, [words_in(&left), words_in(&right)], move || &left * &right)
}

/// The quotient rounded towards zero, and a remainder with the sign of the dividend.
pub fn truncated_division(vm: &mut Vm, dividend: IBig, divisor: IBig) -> Result<(IBig, IBig)> {
    if divisor.is_zero() {
        return Err(zero_division(vm));
    }
    let sizes = [words_in(&dividend).saturating_sub(words_in(&divisor)), words_in(&divisor)];
    compute(vm, sizes, move || (&dividend).div_rem(&divisor))
}

/// The quotient, and a remainder with the sign of the divisor.
pub fn floored_division(vm: &mut Vm, dividend: IBig, divisor: IBig) -> Result<(IBig, IBig)> {
    let adjustment = (dividend.sign() != divisor.sign()).then(|| divisor.clone());
    let (quotient, rest) = truncated_division(vm, dividend, divisor)?;
    Ok(match adjustment.filter(|_| !rest.is_zero()) {
        Some(divisor) => (quotient - 1, rest + divisor),
        None => (quotient, rest),
    })
}

/// `bits` is about how many the power will have.
pub fn power(vm: &mut Vm, base: IBig, exponent: usize, bits: usize) -> Result<IBig> {
    let is_shift = base.as_sign_words().1.iter().map(|word| word.count_ones()).sum::<u32>() <= 1;
    compute(vm, if is_shift { [bits / 64, 0] } else { [bits / 128; 2] }, move || base.pow(exponent))
}

pub fn digits_text(vm: &mut Vm, magnitude: UBig, radix: u32) -> Result<String> {
    let words = magnitude.as_words().len();
    // There are up to 64 digits to a word, in a `String` that doubles.
    vm.check_native_room(words * 192 / radix.ilog2() as usize)?;
    compute(vm, [words; 2], move || magnitude.in_radix(radix as _).to_string())
}
