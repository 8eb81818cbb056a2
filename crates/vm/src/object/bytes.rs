//! Copying and comparing runs of bytes. Most are short, and cost less than a call to `memcpy` or `memcmp` would.

use std::mem::MaybeUninit;

/// [`copy_from_heap`] moves this many bytes at once.
pub(super) const WIDE_COPY: usize = 32;

/// A copy that takes the same path for any short length if there is room, so that no branch has to guess it.
///
/// # Safety
/// `bytes` are in the heap, whose mapping goes on past its last page. `to` has `room` bytes that hold nothing, which is
/// enough for them.
#[inline(always)]
pub(super) unsafe fn copy_from_heap(bytes: &[u8], to: *mut u8, room: usize) {
    type Wide = MaybeUninit<[u8; WIDE_COPY]>;
    // SAFETY: the caller's promise. What is read beyond the bytes is only written to where nothing reads it.
    unsafe {
        if bytes.len() <= WIDE_COPY && room >= WIDE_COPY {
            to.cast::<Wide>().write((bytes.as_ptr().addr() as *const Wide).read());
        } else {
            copy_bytes(bytes, to);
        }
    }
}

/// # Safety
/// `to` must have room for `bytes`, and not overlap them.
#[inline(always)]
pub(super) unsafe fn copy_bytes(bytes: &[u8], to: *mut u8) {
    let (from, len) = (bytes.as_ptr(), bytes.len());
    // SAFETY: each pair of copies covers exactly `0..len`, from both ends.
    unsafe {
        let both_ends = |width: usize| {
            to.copy_from_nonoverlapping(from, width);
            to.add(len - width).copy_from_nonoverlapping(from.add(len - width), width);
        };
        match len {
            0 => {}
            1 => both_ends(1),
            2..4 => both_ends(2),
            4..8 => both_ends(4),
            8..=16 => both_ends(8),
            17..=32 => both_ends(16),
            _ => to.copy_from_nonoverlapping(from, len),
        }
    }
}

#[inline(always)]
pub(super) fn same_bytes(left: &[u8], right: &[u8]) -> bool {
    fn ends_match<const N: usize>(left: &[u8], right: &[u8]) -> bool {
        left.first_chunk::<N>() == right.first_chunk() && left.last_chunk::<N>() == right.last_chunk()
    }
    left.len() == right.len()
        && match left.len() {
            0..2 => left.first() == right.first(),
            2..4 => ends_match::<2>(left, right),
            4..8 => ends_match::<4>(left, right),
            8..16 => ends_match::<8>(left, right),
            16..=32 => ends_match::<16>(left, right),
            _ => std::ptr::eq(left, right) || left == right,
        }
}
