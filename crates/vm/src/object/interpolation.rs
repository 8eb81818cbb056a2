//! Joining the parts of an interpolated String: Strings, fixnums and Symbols.

use super::Str;
use super::bytes::{copy_bytes, copy_from_heap};
use crate::{Encoding, Result, Validity, Value, Vm};

/// The longest fixnum, with its sign.
const MOST_DIGITS: usize = 20;

/// The two digits of each number below a hundred.
static DIGIT_PAIRS: [[u8; 2]; 100] = {
    let (mut pairs, mut number) = ([[0; 2]; 100], 0);
    while number < 100 {
        pairs[number as usize] = [b'0' + number / 10, b'0' + number % 10];
        number += 1;
    }
    pairs
};

#[inline(always)]
fn decimal_len(integer: i64) -> usize {
    let magnitude = integer.unsigned_abs() | 1;
    let power = u32::try_from(magnitude).map_or_else(|_| magnitude.ilog10(), u32::ilog10);
    power as usize + 1 + usize::from(integer < 0)
}

/// `text` is as long as [`decimal_len`] says.
#[inline(always)]
fn write_decimal(integer: i64, mut text: &mut [u8]) {
    let mut rest = integer.unsigned_abs();
    if integer < 0 {
        *text.split_off_first_mut().expect("there is room for the sign") = b'-';
    }
    while let [before @ .., high, low] = text {
        [*high, *low] = DIGIT_PAIRS[(rest % 100) as usize];
        (text, rest) = (before, rest / 100);
    }
    if let [first] = text {
        *first = b'0' + rest as u8;
    }
}

#[inline]
pub fn decimal(integer: i64, buffer: &mut [u8; MOST_DIGITS]) -> &[u8] {
    let text = &mut buffer[..decimal_len(integer)];
    write_decimal(integer, text);
    text
}

impl Vm {
    /// Makes the String in one step if it is short, and no encodings need reconciling.
    #[inline]
    pub(crate) fn interpolate(&self, encoding: Encoding, parts: &[Value]) -> Result<Str> {
        let (mut len, mut validity, joint) = (0, Validity::Ascii, ascii_result_encoding(encoding, parts));
        for part in parts {
            len += match (part.as_fixnum(), part.as_string()) {
                (Some(integer), _) => decimal_len(integer),
                (_, Some(string)) if string.known_validity() == Some(Validity::Ascii) => string.len(),
                (_, Some(string)) if let Some(so_far) = validity_with(validity, joint, string) => {
                    validity = so_far;
                    string.len()
                }
                _ if let Some(name) = part.as_symbol().filter(|name| name.is_ascii()) => name.bytes().len(),
                _ => return self.interpolate_any(encoding, parts),
            };
        }
        // SAFETY: the parts take the `len` bytes that were just counted, and are all written before anything else happens.
        unsafe {
            let Some((result, mut to, room)) = Str::unwritten(self, len, joint, Some(validity)) else {
                return self.interpolate_any(encoding, parts);
            };
            let limit = to.addr() + room;
            for part in parts {
                to = to.add(match (part.as_fixnum(), part.as_object()) {
                    (Some(integer), _) => {
                        let digits = std::slice::from_raw_parts_mut(to, decimal_len(integer));
                        write_decimal(integer, digits);
                        digits.len()
                    }
                    (_, Some(string)) => {
                        let bytes = Str::unchecked(string).contents();
                        copy_from_heap(bytes, to, limit - to.addr());
                        bytes.len()
                    }
                    _ => {
                        let bytes = part.as_symbol().map_or(&[][..], |name| name.bytes());
                        copy_bytes(bytes, to);
                        bytes.len()
                    }
                });
            }
            Ok(result)
        }
    }

    #[inline(never)]
    fn interpolate_any(&self, encoding: Encoding, parts: &[Value]) -> Result<Str> {
        let (mut size, mut is_ascii) = (0usize, true);
        for part in parts {
            size += match (part.as_string(), part.as_fixnum()) {
                (Some(string), _) => {
                    is_ascii &= string.is_ascii();
                    string.len()
                }
                (_, Some(integer)) => decimal_len(integer),
                _ => part.as_symbol().map_or(0, |symbol| {
                    is_ascii &= symbol.is_ascii();
                    symbol.bytes().len()
                }),
            };
        }
        let encoding = if is_ascii { ascii_result_encoding(encoding, parts) } else { encoding };
        let result = Str::with_capacity(self, size, encoding)?;
        for part in parts {
            match (part.as_string(), part.as_fixnum(), part.as_symbol()) {
                (Some(string), ..) if is_ascii => result.append_reserved(string.bytes(self)),
                (Some(string), ..) => {
                    result.concat(self, string)?;
                    if result.encoding() == Encoding::US_ASCII {
                        result.set_encoding(string.encoding());
                    }
                }
                (_, Some(integer), _) if result.encoding().is_ascii_compatible() => {
                    result.append_reserved(decimal(integer, &mut [0; MOST_DIGITS]))
                }
                (_, Some(integer), _) => {
                    let digits = Str::from_bytes(self, decimal(integer, &mut [0; MOST_DIGITS]), Encoding::US_ASCII);
                    result.concat(self, digits)?
                }
                (_, _, Some(symbol)) if is_ascii => result.append_reserved(symbol.bytes()),
                (_, _, Some(symbol)) => {
                    result.concat(self, Str::from_bytes(self, symbol.bytes(), symbol.encoding()))?
                }
                _ => {}
            }
        }
        if is_ascii {
            result.set_validity(Some(Validity::Ascii));
        }
        Ok(result)
    }
}

/// The validity of a String in `encoding` once a part is added, unless that is broken or may change the encoding.
#[inline(never)]
fn validity_with(so_far: Validity, encoding: Encoding, part: Str) -> Option<Validity> {
    match part.validity() {
        Validity::Ascii => Some(so_far),
        Validity::Valid => (part.encoding() == encoding && encoding.is_ascii_compatible()).then_some(Validity::Valid),
        Validity::Broken => None,
    }
}

/// The encoding of a String that starts in `encoding`, if its parts are all ASCII. US-ASCII gives way to that of any part.
#[inline(always)]
fn ascii_result_encoding(encoding: Encoding, parts: &[Value]) -> Encoding {
    if encoding != Encoding::US_ASCII {
        return encoding;
    }
    parts.iter().filter_map(|part| Some(part.as_string()?.encoding())).find(|&own| own != encoding).unwrap_or(encoding)
}
