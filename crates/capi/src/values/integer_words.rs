//! Integers of any size as arrays of C's words.

use crate::prelude::*;
use dashu_int::ops::{BitTest, PowerOfTwo, UnsignedAbs};
use dashu_int::{IBig, Sign, UBig};

const MOST_WORD_FIRST: i32 = 0x01;
const LEAST_WORD_FIRST: i32 = 0x02;
const MOST_BYTE_FIRST: i32 = 0x10;
const LEAST_BYTE_FIRST: i32 = 0x20;
const NATIVE_BYTE_ORDER: i32 = 0x40;
const TWOS_COMPLEMENT: i32 = 0x80;
const NEGATIVE: i32 = 0x200;

/// An array of words, the top `nails` bits of each unused.
#[derive(Clone, Copy)]
struct Layout {
    count: usize,
    size: usize,
    nails: usize,
    flags: i32,
}

impl Layout {
    fn checked(self, vm: &Vm) -> Result<Self> {
        let problem = match () {
            () if self.count > 1 && self.flags & (MOST_WORD_FIRST | LEAST_WORD_FIRST) == 0 => "unexpected word order",
            () if self.flags & (MOST_BYTE_FIRST | LEAST_BYTE_FIRST | NATIVE_BYTE_ORDER) == 0 => "unexpected byte order",
            () if self.size == 0 => "invalid wordsize: 0",
            () if self.size <= self.nails / 8 => &format!("too big nails: {}", self.nails),
            () if self.count.saturating_mul(self.size) > usize::MAX / 8 => "too big numwords * wordsize",
            () => return Ok(self),
        };
        Err(vm.error(Builtin::ArgumentError, problem))
    }

    fn bits(self) -> usize {
        self.count * (8 * self.size - self.nails)
    }

    /// For each byte of the array: its offset, the number's lowest bit in it, and a mask of the bits that it holds.
    fn bytes(self) -> impl Iterator<Item = (usize, usize, u16)> {
        let width = 8 * self.size - self.nails;
        let is_big =
            self.flags & MOST_BYTE_FIRST != 0 || self.flags & NATIVE_BYTE_ORDER != 0 && cfg!(target_endian = "big");
        (0..self.count).flat_map(move |word| {
            let start = self.size * if self.flags & MOST_WORD_FIRST != 0 { self.count - 1 - word } else { word };
            (0..self.size).map(move |byte| {
                let offset = start + if is_big { self.size - 1 - byte } else { byte };
                (offset, word * width + 8 * byte, (1 << width.saturating_sub(8 * byte).min(8)) - 1)
            })
        })
    }
}

/// Gives the sign, doubled if the number does not fit.
#[api]
unsafe fn rb_integer_pack(
    vm: &mut Vm,
    value: Value,
    words: *mut u8,
    count: usize,
    size: usize,
    nails: usize,
    flags: i32,
) -> Result<i32> {
    let (number, layout) = (vm.convert::<IBig>(value)?, Layout { count, size, nails, flags }.checked(vm)?);
    let (sign, magnitude) = (number.cmp(&IBig::ZERO) as i32, number.unsigned_abs());
    let is_complemented = sign < 0 && flags & TWOS_COMPLEMENT != 0;
    let digits = if is_complemented { magnitude - UBig::ONE } else { magnitude };
    let bytes = digits.to_le_bytes();
    let byte_at = |index: usize| bytes.get(index).copied().unwrap_or(0) ^ if is_complemented { 0xff } else { 0 };
    for (offset, first, mask) in layout.bytes() {
        let pair = u16::from_le_bytes([byte_at(first / 8), byte_at(first / 8 + 1)]);
        // SAFETY: the offset is inside the array.
        unsafe { *words.add(offset) = (pair >> (first % 8) & mask) as u8 };
    }
    Ok(if digits.bit_len() > layout.bits() { 2 * sign } else { sign })
}

#[api]
unsafe fn rb_integer_unpack(
    vm: &mut Vm,
    words: *const u8,
    count: usize,
    size: usize,
    nails: usize,
    flags: i32,
) -> Result<Value> {
    let layout = Layout { count, size, nails, flags }.checked(vm)?;
    vm.check_native_room(2 * count * size)?;
    let mut bytes = vec![0; count * size + 2];
    for (offset, first, mask) in layout.bytes() {
        // SAFETY: the offset is inside the array.
        let [low, high] = ((u16::from(unsafe { *words.add(offset) }) & mask) << (first % 8)).to_le_bytes();
        bytes[first / 8] |= low;
        bytes[first / 8 + 1] |= high;
    }
    let digits = UBig::from_le_bytes(&bytes);
    let has_top_bit = layout.bits() > 0 && digits.bit(layout.bits() - 1);
    vm.try_big_integer(&match (flags & TWOS_COMPLEMENT != 0, flags & NEGATIVE != 0) {
        (true, is_negative) if is_negative || has_top_bit => IBig::from(digits) - (IBig::ONE << layout.bits()),
        (false, true) => IBig::from_parts(Sign::Negative, digits),
        _ => digits.into(),
    })
}

const LONGS: i32 = LEAST_WORD_FIRST | NATIVE_BYTE_ORDER | TWOS_COMPLEMENT;

#[api]
unsafe fn rb_big_pack(vm: &mut Vm, value: Value, words: *mut u8, count: usize) -> Result<i32> {
    // SAFETY: the caller's promise is the same.
    unsafe { rb_integer_pack(vm, value, words, count, size_of::<u64>(), 0, LONGS) }
}

#[api]
unsafe fn rb_big_unpack(vm: &mut Vm, words: *const u8, count: usize) -> Result<Value> {
    // SAFETY: the caller's promise is the same.
    unsafe { rb_integer_unpack(vm, words, count, size_of::<u64>(), 0, LONGS) }
}

fn magnitude(vm: &mut Vm, value: Value) -> Result<UBig> {
    vm.convert::<IBig>(value).map(IBig::unsigned_abs)
}

#[api]
fn rb_absint_numwords(vm: &mut Vm, value: Value, word_bits: usize, unused_bits: Out<usize>) -> Result<usize> {
    let bits = magnitude(vm, value)?.bit_len();
    let Some(room) = bits.checked_next_multiple_of(word_bits) else { return Ok(usize::MAX) };
    unused_bits.set(room - bits);
    Ok(room / word_bits)
}

#[api]
fn rb_absint_size(vm: &mut Vm, value: Value, unused_bits: Out<i32>) -> Result<usize> {
    let bits = magnitude(vm, value)?.bit_len();
    unused_bits.set((bits.next_multiple_of(8) - bits) as i32);
    Ok(bits.div_ceil(8))
}

#[api]
fn rb_absint_singlebit_p(vm: &mut Vm, value: Value) -> Result<bool> {
    Ok(magnitude(vm, value)?.is_power_of_two())
}
