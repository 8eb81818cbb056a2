//! What CRuby supplies where the C library lacks it.

use crate::prelude::*;

#[api]
unsafe fn strlcpy(to: *mut c_char, from: *const c_char, room: usize) -> usize {
    // SAFETY: the source is a C string, and no more than `room` bytes are written.
    unsafe {
        let len = libc::strlen(from);
        if let Some(copied) = room.checked_sub(1).map(|most| most.min(len)) {
            to.copy_from(from, copied);
            *to.add(copied) = 0;
        }
        len
    }
}

#[api]
unsafe fn strlcat(to: *mut c_char, from: *const c_char, room: usize) -> usize {
    // SAFETY: no more than `room` bytes of the target are read or written.
    unsafe {
        let used = libc::strnlen(to, room);
        used + strlcpy(to.add(used), from, room - used)
    }
}
