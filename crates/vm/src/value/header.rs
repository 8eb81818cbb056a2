//! The header word that every object starts with.
//!
//! ```text
//! 63        32 31      24 23       16 15 14 13  12 11   8 7      6     0
//! | class id  |             shape id             | kind  |frozen| flags |   instances
//! | class id  | own byte | capacity  |  | validity| kind  |frozen| flags |   strings, arrays, hashes
//! ```

use crate::Value;
use boule_heap::Address;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    /// Nothing but instance variables, laid out by its shape.
    Instance,
    String,
    Array,
    Hash,
    Float,
    BigInt,
    Proc,
    Env,
    /// A class or module: a record too, but one that is tested for often.
    Class,
    Record,
    /// These three have been sent to another Ractor, and no downcast accepts them. They keep their layout and contents,
    /// because running code may still have a handle.
    MovedString,
    MovedArray,
    MovedHash,
}

impl Kind {
    pub const ALL: [Self; 13] = {
        use Kind::*;
        [Instance, String, Array, Hash, Float, BigInt, Proc, Env, Class, Record, MovedString, MovedArray, MovedHash]
    };

    /// Each kind that another replaces when its object is moved, and that one.
    const MOVES: [(Self, Self); 3] =
        [(Self::String, Self::MovedString), (Self::Array, Self::MovedArray), (Self::Hash, Self::MovedHash)];

    /// The kind whose layout it has.
    #[inline]
    pub(crate) fn laid_out_as(self) -> Self {
        Self::MOVES.iter().find(|pair| pair.1 == self).map_or(self, |pair| pair.0)
    }

    /// CRuby's name for the nearest of its own types.
    pub const fn type_name(self) -> &'static str {
        match self {
            Self::Instance | Self::MovedString | Self::MovedArray | Self::MovedHash => "T_OBJECT",
            Self::String => "T_STRING",
            Self::Array => "T_ARRAY",
            Self::Hash => "T_HASH",
            Self::Float => "T_FLOAT",
            Self::BigInt => "T_BIGNUM",
            Self::Proc | Self::Record => "T_DATA",
            Self::Env => "T_IMEMO",
            Self::Class => "T_CLASS",
        }
    }
}

/// The header of a slot whose object has moved to the address in its next word. No kind has these bits.
const FORWARDED: u64 = 15 << Header::KIND_SHIFT;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header(pub u64);

impl Header {
    /// Marked, and not in the remembered set: the one bit that the write barrier tests.
    pub const OLD: u64 = 1;
    /// Has an id or instance variables in the VM's side table.
    pub const HAS_EXTRAS: u64 = 1 << 1;
    /// Its identity hash has been taken, so must be kept if it moves.
    pub const HASHED: u64 = 1 << 2;
    /// Its contents are in a buffer.
    pub const SPILLED: u64 = 1 << 3;
    /// The first of three flags whose meaning depends on the kind.
    pub const OWN_FLAG: u64 = 1 << 4;
    /// Any Ractor may have it: see [`Header::is_shareable`]. No kind but String has a use of its own for this bit.
    pub const SHAREABLE: u64 = Self::OWN_FLAG << 1;
    /// On a String: its next change is to be warned of. Other kinds seldom set this bit, so the test for
    /// frozenness tests it too.
    pub const CHILLED: u64 = Self::OWN_FLAG << 2;
    pub const FROZEN: u64 = 1 << 7;
    pub const LAYOUT_SHIFT: u32 = 7;
    pub const KIND_SHIFT: u32 = 8;
    pub const SHAPE_SHIFT: u32 = 12;
    pub const CAPACITY_SHIFT: u32 = 16;
    pub const OWN_BYTE_SHIFT: u32 = 24;

    #[inline]
    pub const fn new(kind: Kind, class_id: u32) -> Self {
        Self((class_id as u64) << 32 | (kind as u64) << Self::KIND_SHIFT)
    }

    #[inline]
    pub const fn class_id(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline]
    pub const fn is(self, kind: Kind) -> bool {
        self.0 >> Self::KIND_SHIFT & 15 == kind as u64
    }

    #[inline]
    pub const fn kind(self) -> Kind {
        Kind::ALL[(self.0 >> Self::KIND_SHIFT & 15) as usize]
    }

    #[inline]
    pub const fn has(self, flag: u64) -> bool {
        self.0 & flag != 0
    }

    #[inline]
    pub const fn with(self, bits: u64, on: bool) -> Self {
        Self(if on { self.0 | bits } else { self.0 & !bits })
    }

    #[inline]
    pub const fn is_frozen(self) -> bool {
        self.has(Self::FROZEN)
    }

    /// Whether it has been found shareable. A String that has the bit for a reason of its own is so too, once frozen.
    #[inline]
    pub const fn is_shareable(self) -> bool {
        self.has(Self::SHAREABLE) && (self.is_frozen() || !self.is(Kind::String))
    }

    /// Whether another realm may be reading it. Literals are shared without having been asked about.
    #[inline]
    pub const fn may_be_shared(self) -> bool {
        self.has(Self::OLD) && self.has(Self::SHAREABLE | Self::FROZEN)
    }

    /// The byte at `shift`.
    #[inline]
    pub const fn byte(self, shift: u32) -> usize {
        (self.0 >> shift & 0xff) as usize
    }

    #[inline]
    pub const fn with_byte(self, shift: u32, byte: usize) -> Self {
        Self(self.0 & !(0xff << shift) | (byte as u64) << shift)
    }
}

/// Any heap object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Object(NonZeroUsize);

impl From<Object> for Value {
    #[inline]
    fn from(object: Object) -> Self {
        // SAFETY: it is an object's address.
        unsafe { Self::from_bits(object.address() as u64) }
    }
}

/// The header bits that mean the same for every kind, and say nothing of its layout.
#[derive(Clone, Copy)]
#[repr(u64)]
pub(crate) enum Flag {
    Old = Header::OLD,
    HasExtras = Header::HAS_EXTRAS,
    Hashed = Header::HASHED,
    Frozen = Header::FROZEN,
}

impl Object {
    /// # Safety
    /// `address` is the start of a slot that is in use.
    #[inline]
    pub(crate) unsafe fn at(address: Address) -> Self {
        debug_assert!(address != 0);
        // SAFETY: no slot is at zero.
        Self(unsafe { NonZeroUsize::new_unchecked(address) })
    }

    #[inline]
    pub fn address(self) -> Address {
        self.0.get()
    }

    #[inline]
    pub(crate) fn pointer<T>(self, word: usize) -> *mut T {
        (self.address() + 8 * word) as *mut T
    }

    #[inline]
    pub fn header(self) -> Header {
        // SAFETY: every slot in use starts with one.
        Header(unsafe { *self.pointer(0) })
    }

    /// # Safety
    /// Before the object is next read or traced, its slot has what this header describes.
    #[inline]
    pub(crate) unsafe fn set_header(self, header: Header) {
        // SAFETY: as in `header`.
        unsafe { *self.pointer(0) = header.0 }
    }

    #[inline]
    pub(crate) fn set_flag(self, flag: Flag, on: bool) {
        // SAFETY: no flag describes the slot.
        unsafe { self.set_header(self.header().with(flag as u64, on)) }
    }

    /// For a flag that is often set already. The header is then left unwritten, so that a forked child keeps sharing its page.
    #[inline]
    pub(crate) fn ensure_flag(self, flag: Flag) {
        if !self.header().has(flag as u64) {
            self.add_flags(flag as u64);
        }
    }

    /// Sets bits that only note what is true already, and describe no slot. Realms may do that to one object at once.
    #[inline]
    pub(crate) fn add_flags(self, bits: u64) {
        let header = self.header();
        // SAFETY: the bits change nothing about the slot, and a header is aligned. Only an old object is ever shared.
        unsafe {
            if header.has(Header::OLD) {
                AtomicU64::from_ptr(self.pointer(0)).fetch_or(bits, Ordering::Release);
            } else {
                self.set_header(header.with(bits, true));
            }
        }
    }

    /// Precedes any other change to an object that may be frozen, and so shared.
    #[inline]
    pub(crate) fn claim_if_shared(self) {
        if self.header().may_be_shared() {
            crate::shared::claim();
        }
    }

    /// # Safety
    /// These words of its slot hold values, and nothing else refers to them while the result is in use.
    #[inline]
    pub(crate) unsafe fn values<'a>(self, words: std::ops::Range<usize>) -> &'a mut [Value] {
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts_mut(self.pointer(words.start), words.len()) }
    }

    /// # Safety
    /// `copy` has all that it had, and from now on it is only asked where it has gone.
    pub(crate) unsafe fn forward_to(self, copy: Self) {
        // SAFETY: the least slot has two words.
        unsafe { *self.pointer(0) = [FORWARDED, copy.address() as u64] }
    }

    pub(crate) fn forwarded(self) -> Option<Self> {
        // SAFETY: only `forward_to` writes this header.
        (self.header().0 == FORWARDED).then(|| unsafe { *self.pointer(1) })
    }

    pub(crate) fn freeze(self) {
        self.ensure_flag(Flag::Frozen);
    }

    /// From now on it is no String, Array or Hash.
    pub(crate) fn take_moved_kind(self) {
        let header = self.header();
        if let Some(&(_, moved)) = Kind::MOVES.iter().find(|pair| header.is(pair.0)) {
            // SAFETY: both kinds have one layout.
            unsafe { self.set_header(Header(header.0 & !(15 << Header::KIND_SHIFT) | Header::new(moved, 0).0)) }
        }
    }

    pub(crate) fn set_class_id(self, vm: &crate::Vm, id: u32) {
        vm.barrier(self);
        // SAFETY: it is the kind that describes the slot, not the class.
        unsafe { self.set_header(Header(self.header().0 & 0xffff_ffff | u64::from(id) << 32)) }
    }
}
