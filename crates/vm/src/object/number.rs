//! Numbers that do not fit in a word.
//!
//! A Float is `[header, bits]`. A big Integer is `[header, length, digits...]`, or `[header, length,
//! buffer]` when spilled; it never holds a number that fits a fixnum.

use crate::value::{Header, Kind, Object};
use crate::{Builtin, Result, Value, Visitor, Vm};
use boule_heap::Address;
use dashu_int::{IBig, Sign, UBig};
use std::cell::Cell;
use std::convert::Infallible;

const NEGATIVE: u64 = Header::OWN_FLAG;

handle!(BigInt, BigInt, as_big_int, Slot);

#[repr(C)]
struct Slot {
    len: Cell<usize>,
    /// In use if it is spilled. Otherwise the digits start here.
    digits: Cell<*mut u64>,
}

impl BigInt {
    fn digits(self) -> *mut u64 {
        if self.0.header().has(Header::SPILLED) { self.slot().digits.get() } else { self.0.pointer(2) }
    }

    pub(crate) fn len(self) -> usize {
        self.slot().len.get()
    }

    pub(crate) fn trace_contents(self, visitor: &mut Visitor<'_, '_>) {
        if self.0.header().has(Header::SPILLED) {
            visitor.visit_buffer(self.digits() as usize);
        }
    }
}

impl Vm {
    #[inline]
    pub fn float(&self, number: f64) -> Value {
        Value::flonum(number).unwrap_or_else(|| self.heap_float(number))
    }

    #[inline(never)]
    fn heap_float(&self, number: f64) -> Value {
        let header = Header::new(Kind::Float, Builtin::Float as u32).with(Header::FROZEN, true);
        // SAFETY: this is all of a Float.
        unsafe { self.allocate_with(header, number) }.into()
    }

    #[inline]
    pub fn integer(&self, number: impl Into<i128>) -> Value {
        let number = number.into();
        i64::try_from(number).ok().and_then(Value::fixnum).unwrap_or_else(|| self.big_integer(&number.into()))
    }

    /// The Integer for any number, small or not. If the heap is full, it is the next safepoint that raises.
    pub fn big_integer(&self, number: &IBig) -> Value {
        let Ok(integer) =
            self.integer_with::<Infallible>(number, |owner, bytes| Ok(self.allocate_buffer(owner, bytes)));
        integer
    }

    /// For a number that may be of any size.
    pub fn try_big_integer(&self, number: &IBig) -> Result<Value> {
        self.integer_with(number, |owner, bytes| self.try_allocate_buffer(owner, bytes))
    }

    #[inline]
    fn integer_with<E>(
        &self,
        number: &IBig,
        buffer: impl FnOnce(Object, usize) -> std::result::Result<(Address, usize), E>,
    ) -> std::result::Result<Value, E> {
        if let Some(fixnum) = i64::try_from(number).ok().and_then(Value::fixnum) {
            return Ok(fixnum);
        }
        let (sign, words) = number.as_sign_words();
        let header = Header::new(Kind::BigInt, Builtin::Integer as u32).with(Header::FROZEN, true);
        let embedded = self.embedding_pool(16 + size_of_val(words)).is_some();
        // SAFETY: it is whole with a length of zero, and gets its own once there is room for the digits.
        let big = BigInt(unsafe { self.allocate(if embedded { 16 + size_of_val(words) } else { 24 }, header) });
        big.set_bits(NEGATIVE, sign == Sign::Negative);
        big.slot().len.set(0);
        if !embedded {
            big.slot().digits.set(buffer(big.0, size_of_val(words))?.0 as *mut u64);
            big.set_bits(Header::SPILLED, true);
        }
        big.slot().len.set(words.len());
        // SAFETY: the slot or buffer was just sized for these words.
        unsafe { big.digits().copy_from_nonoverlapping(words.as_ptr(), words.len()) };
        Ok(big.into())
    }
}

impl Value {
    /// The number in an Integer of any size, without converting anything else.
    pub fn as_big_integer(self) -> Option<IBig> {
        if let Some(small) = self.as_fixnum() {
            return Some(small.into());
        }
        self.with_big_digits(|sign, words| IBig::from_parts(sign, UBig::from_words(words)))
    }

    /// Lends the sign and the magnitude, lowest word first, of an Integer that is no fixnum.
    #[inline]
    pub fn with_big_digits<T>(self, read: impl FnOnce(Sign, &[u64]) -> T) -> Option<T> {
        let big = self.as_big_int()?;
        // SAFETY: `integer_with` wrote this many digits, and they never change.
        let words = unsafe { std::slice::from_raw_parts(big.digits(), big.len()) };
        Some(read(if big.0.header().has(NEGATIVE) { Sign::Negative } else { Sign::Positive }, words))
    }
}
