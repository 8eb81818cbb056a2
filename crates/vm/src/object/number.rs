//! Numbers that do not fit in a word.
//!
//! A Float is `[header, bits]`. A big Integer is `[header, length, digits...]`, or `[header, length,
//! buffer]` when spilled; it never holds a number that fits a fixnum.

use super::{Header, Kind, Object, Visitor};
use crate::{Builtin, Result, Value, Vm};
use boule_heap::Address;
use dashu_int::{IBig, Sign, UBig};
use std::convert::Infallible;

const NEGATIVE: u64 = Header::OWN_FLAG;

fn digits(object: Object) -> *mut u64 {
    if object.header().has(Header::SPILLED) { object.word(2) as *mut u64 } else { object.pointer(2) }
}

impl Vm {
    #[inline]
    pub fn float(&self, number: f64) -> Value {
        Value::flonum(number).unwrap_or_else(|| self.heap_float(number))
    }

    #[inline(never)]
    fn heap_float(&self, number: f64) -> Value {
        let object = self.allocate(16, Header(Header::new(Kind::Float, Builtin::Float as u32).0 | Header::FROZEN));
        object.set_word(1, number.to_bits());
        object.into()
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
        let header = Header(Header::new(Kind::BigInt, Builtin::Integer as u32).0 | Header::FROZEN);
        let embedded = self.embedding_pool(16 + size_of_val(words)).is_some();
        let object = self.allocate(if embedded { 16 + size_of_val(words) } else { 24 }, header);
        object.set_flag(NEGATIVE, sign == Sign::Negative);
        object.set_word(1, 0);
        if !embedded {
            object.set_word(2, buffer(object, size_of_val(words))?.0 as u64);
            object.set_flag(Header::SPILLED, true);
        }
        object.set_word(1, words.len() as u64);
        // SAFETY: the slot or buffer was just sized for these words.
        unsafe { digits(object).copy_from_nonoverlapping(words.as_ptr(), words.len()) };
        Ok(object.into())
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
        let object = self.object_of(Kind::BigInt)?;
        // SAFETY: `integer_with` wrote this many digits, and they never change.
        let words = unsafe { std::slice::from_raw_parts(digits(object), object.word(1) as usize) };
        Some(read(if object.header().has(NEGATIVE) { Sign::Negative } else { Sign::Positive }, words))
    }
}

impl Object {
    pub(crate) fn trace_big_integer(self, visitor: &mut Visitor<'_, '_>) {
        if self.header().has(Header::SPILLED) {
            visitor.visit_buffer(self.word(2) as usize);
        }
    }
}
