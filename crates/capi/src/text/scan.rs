//! Reading numbers from C strings, whatever the locale.

use crate::prelude::*;

#[unsafe(no_mangle)]
static ruby_hexdigits: [u8; 33] = *b"0123456789abcdef0123456789ABCDEF\0";

#[unsafe(no_mangle)]
static ruby_digit36_to_number_table: [i8; 256] = {
    let (mut table, mut byte) = ([-1; 256], 0);
    while byte < 128 {
        if let Some(digit) = (byte as u8 as char).to_digit(36) {
            table[byte] = digit as i8;
        }
        byte += 1;
    }
    table
};

/// A negative `most` is no limit.
#[api]
unsafe fn ruby_scan_digits(
    text: *const u8,
    most: isize,
    base: u32,
    count: Out<usize>,
    has_overflowed: Out<i32>,
) -> u64 {
    // SAFETY: it is read no further than its limit, or than a byte that is no digit.
    let digits = (0..most as usize).map_while(|index| char::from(unsafe { *text.add(index) }).to_digit(base));
    let (mut number, mut read, mut fits) = (0u64, 0, true);
    for digit in digits {
        let wide = u128::from(number) * u128::from(base) + u128::from(digit);
        (number, read, fits) = (wide as u64, read + 1, fits && wide >> 64 == 0);
    }
    count.set(read);
    has_overflowed.set((!fits).into());
    number
}

#[api]
unsafe fn ruby_scan_oct(text: *const u8, most: isize, count: Out<usize>) -> u64 {
    // SAFETY: the caller's promise is the same.
    unsafe { ruby_scan_digits(text, most, 8, count, Out::NOWHERE) }
}

#[api]
unsafe fn ruby_scan_hex(text: *const u8, most: isize, count: Out<usize>) -> u64 {
    // SAFETY: the caller's promise is the same.
    unsafe { ruby_scan_digits(text, most, 16, count, Out::NOWHERE) }
}

#[api]
unsafe fn ruby_strtoul(text: *const c_char, end: *mut *mut c_char, base: i32) -> u64 {
    // SAFETY: the caller's promise is the same.
    unsafe { libc::strtoul(text, end, base) }
}

/// Unlike C's, it knows no infinity and no NaN. Ruby never sets the locale for numbers.
#[api]
unsafe fn ruby_strtod(text: *mut c_char, end: *mut *mut c_char) -> f64 {
    // SAFETY: it is a C string, read no further than its first byte after any space and sign; `end` is null or a variable.
    unsafe {
        let first =
            (0..).map(|index| *text.add(index) as u8).find(|byte| !byte.is_ascii_whitespace() && !b"+-".contains(byte));
        if first.is_some_and(|first| first.is_ascii_alphabetic()) {
            if let Some(end) = end.as_mut() {
                *end = text;
            }
            return 0.0;
        }
        libc::strtod(text, end)
    }
}
