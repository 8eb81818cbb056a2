//! Reading numbers from text: the lenient `String#to_i` family, and the strict forms under `Integer()` and `Float()`.

use super::huge;
use crate::protocol::arguments::Int;
use crate::strings::encoding::require_ascii_compatible;
use boule_text::number::scan::{Numeral, Scanner, strict_numeral};
use boule_vm::{Builtin, NIL, Result, Str, Value, Vm, method};

#[inline]
pub(super) fn integer_of(vm: &mut Vm, numeral: Numeral) -> Result<Value> {
    let words = match &numeral {
        Numeral::Short(small) => return Ok(vm.integer(*small)),
        Numeral::Long { digits, .. } => digits.len() / 16,
    };
    let number = huge::compute(vm, [words; 2], move || numeral.number())?;
    vm.try_big_integer(&number)
}

pub fn check_radix(vm: &Vm, radix: i32) -> Result<u32> {
    if (2..=36).contains(&radix) {
        return Ok(radix as u32);
    }
    Err(vm.error(Builtin::ArgumentError, format!("invalid radix {radix}")))
}

/// The Integer that all of `text` spells, for callers that cannot pass a safepoint.
pub fn strict_integer(vm: &Vm, text: &[u8], radix: i32) -> Option<Value> {
    strict_numeral(text, radix).map(|numeral| vm.value(numeral.number()))
}

fn leading_integer(vm: &mut Vm, string: Str, radix: i32) -> Result<Value> {
    require_ascii_compatible(vm, string)?;
    let digits = string.bytes(vm);
    if radix == 10 && digits.len() <= 18 && digits.iter().all(u8::is_ascii_digit) {
        return Ok(Value::small(digits.iter().fold(0, |number, digit| number * 10 + i64::from(digit - b'0'))));
    }
    let numeral = Scanner::after_spaces(digits).integer(radix);
    integer_of(vm, numeral.unwrap_or(Numeral::Short(0)))
}

#[method(String, "to_i", borrows(receiver))]
fn to_i(vm: &mut Vm, string: Str, radix: Option<Int>) -> Result<Value> {
    let radix = radix.map_or(10, |radix| radix.0);
    if radix != 0 {
        check_radix(vm, radix)?;
    }
    leading_integer(vm, string, radix)
}

#[method(String, "hex")]
fn hex(vm: &mut Vm, string: Str) -> Result<Value> {
    leading_integer(vm, string, 16)
}

#[method(String, "oct")]
fn oct(vm: &mut Vm, string: Str) -> Result<Value> {
    leading_integer(vm, string, -8)
}

/// The Float that a String starts with or, when `strict`, spells. In verbose mode, one out of range gives a warning.
pub(super) fn scan_float(vm: &mut Vm, string: Str, strict: bool) -> Result<Option<f64>> {
    const MOST_SHOWN: usize = 20;
    require_ascii_compatible(vm, string)?;
    let mut scanner = Scanner::after_spaces(string.bytes(vm));
    let start = scanner.rest();
    let Some((float, is_in_range)) = scanner.float(strict).filter(|_| !strict || scanner.is_finished()) else {
        return Ok(None);
    };
    if !is_in_range && vm.is_verbose() {
        let len = start.len() - scanner.rest().len();
        let (shown, more) = (start[..len.min(MOST_SHOWN)].escape_ascii(), if len > MOST_SHOWN { "..." } else { "" });
        vm.warn(format!("Float {shown}{more} out of range"))?;
    }
    Ok(Some(float))
}

#[method(String, "to_f")]
fn to_f(vm: &mut Vm, string: Str) -> Result<f64> {
    Ok(scan_float(vm, string, false)?.unwrap_or(0.0))
}

/// `[numerator, denominator, power of ten]`, or nil if there is no number or, when `strict`, anything else.
#[method(String, "__scan_rational")]
fn scan_rational(vm: &Vm, string: Str, strict: bool) -> Result<Value> {
    require_ascii_compatible(vm, string)?;
    let mut scanner = Scanner::after_spaces(string.bytes(vm));
    Ok(scanner.rational().filter(|_| !strict || scanner.is_finished()).map_or(NIL, |parts| vm.value(parts)))
}
