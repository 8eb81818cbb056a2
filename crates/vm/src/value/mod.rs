//! A value is one word, tagged as in CRuby: an immediate, or the address of an object's header.

mod builtin;
mod header;
mod outcome;
mod symbol;

pub(crate) use builtin::BUILTINS;
pub use builtin::Builtin;
pub(crate) use header::Flag;
pub use header::{Header, Kind, Object};
pub use outcome::{Outcome, Result, Unwind};
pub use symbol::Symbol;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(transparent)]
pub struct Value(u64);

pub const FALSE: Value = Value(0x00);
pub const NIL: Value = Value(0x04);
pub const TRUE: Value = Value(0x14);
/// Marks an absent argument, a deleted entry or a failed call. Programs never see it.
pub const UNDEF: Value = Value(0x24);

pub const SYMBOL_TAG: u64 = 0x0c;
pub const FLONUM_ZERO: u64 = 0x8000_0000_0000_0002;
pub const FIXNUM_MAX: i64 = i64::MAX >> 1;
pub const FIXNUM_MIN: i64 = i64::MIN >> 1;

/// The class id of an immediate, by its low five bits.
pub static IMMEDIATE_CLASSES: [u8; 32] = {
    let (mut classes, mut low) = ([0; 32], 0);
    while low < 32 {
        classes[low] = match low as u64 {
            bits if bits & 1 != 0 => Builtin::Integer,
            bits if bits & 3 == 2 => Builtin::Float,
            SYMBOL_TAG => Builtin::Symbol,
            bits if bits == TRUE.0 => Builtin::TrueClass,
            bits if bits == FALSE.0 => Builtin::FalseClass,
            _ => Builtin::NilClass,
        } as u8;
        low += 1;
    }
    classes
};

impl Default for Value {
    fn default() -> Self {
        NIL
    }
}

impl From<bool> for Value {
    #[inline]
    fn from(value: bool) -> Self {
        if value { TRUE } else { FALSE }
    }
}

impl From<i32> for Value {
    #[inline]
    fn from(value: i32) -> Self {
        Self::small(value.into())
    }
}

impl Value {
    /// # Safety
    /// `bits` must be an immediate or the address of a live object.
    #[inline]
    pub const unsafe fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    /// The fixnum in the upper 63 bits.
    #[inline]
    pub(crate) const fn tagged(bits: u64) -> Self {
        Self(bits | 1)
    }

    /// Another word like [`UNDEF`], which no program sees. They are counted from 1.
    pub(crate) const fn marker(number: u64) -> Self {
        Self(UNDEF.0 + 0x10 * number)
    }

    #[inline]
    pub const fn bits(self) -> u64 {
        self.0
    }

    /// An Integer known to fit 63 bits, such as a length or an index.
    #[inline]
    pub const fn small(value: i64) -> Self {
        debug_assert!(FIXNUM_MIN <= value && value <= FIXNUM_MAX);
        Self((value << 1 | 1) as u64)
    }

    #[inline]
    pub const fn fixnum(value: i64) -> Option<Self> {
        if FIXNUM_MIN <= value && value <= FIXNUM_MAX { Some(Self::small(value)) } else { None }
    }

    #[inline]
    pub const fn as_fixnum(self) -> Option<i64> {
        if self.is_fixnum() { Some(self.0 as i64 >> 1) } else { None }
    }

    #[inline]
    pub const fn is_fixnum(self) -> bool {
        self.0 & 1 != 0
    }

    /// The immediate form of a Float: +0.0, and magnitudes from about 1e-77 to 1e77.
    #[inline]
    pub const fn flonum(value: f64) -> Option<Self> {
        let bits = value.to_bits();
        let rotated = bits.rotate_left(3);
        if (bits >> 60 & 7).wrapping_sub(3) <= 1 && bits << 1 != 0x6000_0000_0000_0000 {
            Some(Self(rotated & !3 | 2))
        } else if bits == 0 {
            Some(Self(FLONUM_ZERO))
        } else {
            None
        }
    }

    #[inline]
    pub const fn is_flonum(self) -> bool {
        self.0 & 3 == 2
    }

    #[inline]
    pub(crate) const fn flonum_value(self) -> f64 {
        if self.0 == FLONUM_ZERO {
            return 0.0;
        }
        f64::from_bits((self.0 - (self.0 >> 63)).rotate_right(3))
    }

    /// The number in a Float, without converting anything else.
    #[inline]
    pub fn as_float(self) -> Option<f64> {
        if self.is_flonum() {
            return Some(self.flonum_value());
        }
        // SAFETY: a Float's slot has the number after its header.
        self.object_of(Kind::Float).map(|object| unsafe { *object.pointer(1) })
    }

    #[inline]
    pub fn is_integer(self) -> bool {
        self.is_fixnum() || self.object_of(Kind::BigInt).is_some()
    }

    #[inline]
    pub const fn is_symbol(self) -> bool {
        self.0 & 0xff == SYMBOL_TAG
    }

    #[inline]
    pub fn as_symbol(self) -> Option<Symbol> {
        Symbol::from_tagged(self)
    }

    #[inline]
    pub const fn is_truthy(self) -> bool {
        self.0 & !NIL.0 != 0
    }

    #[inline]
    pub const fn is_nil(self) -> bool {
        self.0 == NIL.0
    }

    /// `None` for nil.
    #[inline]
    pub const fn non_nil(self) -> Option<Self> {
        if self.is_nil() { None } else { Some(self) }
    }

    #[inline]
    pub const fn is_immediate(self) -> bool {
        self.0 & 7 != 0 || self.0 == 0
    }

    #[inline]
    pub fn as_object(self) -> Option<Object> {
        // SAFETY: a value that is no immediate is an object's address.
        if self.is_immediate() { None } else { Some(unsafe { Object::at(self.0 as usize) }) }
    }

    #[inline]
    pub(crate) fn object_of(self, kind: Kind) -> Option<Object> {
        self.as_object().filter(|object| object.header().is(kind))
    }

    #[inline]
    pub fn is_frozen(self) -> bool {
        self.as_object().is_none_or(|object| object.header().is_frozen())
    }

    /// True if it is frozen or chilled, and for a few other objects.
    #[inline]
    pub(crate) fn may_refuse_change(self) -> bool {
        self.as_object().is_none_or(|object| object.header().has(Header::FROZEN | Header::CHILLED))
    }

    pub fn freeze(self) {
        if let Some(object) = self.as_object() {
            object.freeze();
        }
    }

    /// The id of the class that methods are looked up in, which may be a singleton class.
    #[inline]
    pub fn class_id(self) -> u32 {
        match self.as_object() {
            Some(object) => object.header().class_id(),
            None => IMMEDIATE_CLASSES[self.0 as usize % 32].into(),
        }
    }

    /// Whether it is a heap object of just this class, with no singleton class.
    #[inline]
    pub fn is_exactly(self, class: Builtin) -> bool {
        self.as_object().is_some_and(|object| object.header().class_id() == class as u32)
    }

    /// A hash of the word itself, which for an object changes when it moves.
    #[inline]
    pub(crate) fn bits_hash(self) -> u64 {
        if let Some(hash) = self.passing_hash() {
            return hash;
        }
        // Where the program was loaded differs between processes, so keys that collide cannot be prepared.
        static ANCHOR: u8 = 0;
        let product = u128::from(self.0 ^ (&raw const ANCHOR).addr() as u64) * 0x9e37_79b9_7f4a_7c15;
        (product >> 64) as u64 ^ product as u64
    }
}

/// Copies upwards, without a call to `memcpy` for a few values.
///
/// # Safety
/// Both ranges must be valid, and `to` must not lie inside the source.
#[inline(always)]
pub(crate) unsafe fn copy_values(from: *const Value, to: *mut Value, count: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        if count > 12 {
            return to.copy_from(from, count);
        }
        (0..count).for_each(|index| to.add(index).write_volatile(*from.add(index)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flonums_keep_every_bit() {
        for float in [0.0, 1.0, -1.0, 0.1, 2.0, -2.5e70, 3e-70, 1.999_999_999] {
            assert_eq!(Value::flonum(float).map(|value| value.flonum_value().to_bits()), Some(float.to_bits()));
        }
    }

    #[test]
    fn extreme_floats_are_not_immediate() {
        for float in [-0.0, f64::NAN, f64::INFINITY, 1e300, 5e-324, 1.727_233_711_018_889e-77] {
            assert_eq!(Value::flonum(float), None);
        }
    }
}
