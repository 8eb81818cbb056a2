//! JSON's numbers.

use super::reader::Reader;
use boule_vm::{Result, Value, Vm};
use dashu_int::IBig;

/// This many digits always fit in an `i64`.
const MOST_SMALL_DIGITS: usize = 18;

impl Reader<'_> {
    fn digits(&mut self) -> usize {
        let count = self.text[self.at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.at += count;
        count
    }

    pub(super) fn number(&mut self, vm: &mut Vm) -> Result<Value> {
        let start = self.at;
        let is_negative = self.take(b'-');
        let (first, count) = (self.peek(), self.digits());
        let (whole_end, mut is_valid) = (self.at, count == 1 || count > 1 && first != b'0');
        if self.take(b'.') {
            is_valid &= self.digits() > 0;
        }
        if self.take(b'e') || self.take(b'E') {
            self.at += usize::from(matches!(self.peek(), b'+' | b'-'));
            is_valid &= self.digits() > 0;
        }
        let invalid = || self.error_at(vm, start, "invalid number: {}");
        if !is_valid {
            return Err(invalid());
        }
        if self.at == whole_end && count <= MOST_SMALL_DIGITS {
            let digits = self.text[whole_end - count..whole_end].iter();
            let magnitude = digits.fold(0, |number, digit| number * 10 + i64::from(digit - b'0'));
            return Ok(vm.integer(if is_negative { -magnitude } else { magnitude }));
        }
        let text = str::from_utf8(&self.text[start..self.at]).map_err(|_| invalid())?;
        match self.config.decimal {
            _ if self.at == whole_end => Ok(vm.value(text.parse::<IBig>().map_err(|_| invalid())?)),
            Some((maker, name)) => vm.send(maker, name, &[vm.value(text)]),
            None => Ok(vm.float(text.parse().map_err(|_| invalid())?)),
        }
    }
}
