//! Strings as source text: `inspect`, `dump` and `undump`.

use super::Text;
use boule_vm::Builtin::RuntimeError;
use boule_vm::{Encoding, Result, Str, Vm, method};
use ferroni::encodings::utf8::ONIG_ENCODING_UTF8;
use ferroni::oniguruma::ONIGENC_CTYPE_PRINT;
use ferroni::regenc::Encoding as _;

/// Control characters, each with the letter that follows a backslash to stand for it.
const NAMED: [(u8, u8); 8] =
    [(7, b'a'), (8, b'b'), (9, b't'), (10, b'n'), (11, b'v'), (12, b'f'), (13, b'r'), (27, b'e')];

pub fn is_printable(code: u32, encoding: Encoding) -> bool {
    match encoding {
        _ if code < 0x80 => (0x20..0x7f).contains(&code),
        Encoding::UTF_8 => code != 0x85 && ONIG_ENCODING_UTF8.is_code_ctype(code, ONIGENC_CTYPE_PRINT),
        Encoding::ISO_8859_1 => code >= 0xa0,
        _ => false,
    }
}

/// Quotes the String. Printable characters beyond ASCII stay if they are in the encoding `shown`.
fn quote(vm: &Vm, string: Str, shown: Option<Encoding>) -> Vec<u8> {
    let (text, encoding) = (Text::of(vm, string), string.encoding());
    let mut quoted = Vec::with_capacity(string.len() + 2);
    quoted.push(b'"');
    for range in text.ranges() {
        let byte = text.bytes[range.start];
        let interpolates = byte == b'#' && matches!(text.bytes.get(range.end), Some(b'{' | b'$' | b'@'));
        match text.code_at(range.start) {
            _ if interpolates || matches!(byte, b'"' | b'\\') => quoted.extend([b'\\', byte]),
            Some(code) if is_printable(code, encoding) && (code < 0x80 || shown == Some(encoding)) => {
                quoted.extend_from_slice(&text.bytes[range]);
            }
            _ if let Some(&(_, letter)) = NAMED.iter().find(|named| named.0 == byte) => quoted.extend([b'\\', letter]),
            Some(code @ 0x1_0000..) => quoted.extend(format!("\\u{{{code:X}}}").bytes()),
            Some(code) if encoding == Encoding::UTF_8 && (code >= 0x80 || shown.is_some()) => {
                quoted.extend(format!("\\u{code:04X}").bytes());
            }
            _ => quoted.extend(format!("\\x{byte:02X}").bytes()),
        }
    }
    quoted.push(b'"');
    quoted
}

#[method(String, "inspect")]
pub fn inspect(vm: &Vm, string: Str) -> Str {
    let encoding = crate::encoding::default_internal(vm).unwrap_or(crate::encoding::default_external(vm));
    Str::from_bytes(vm, &quote(vm, string, Some(encoding)), encoding)
}

#[method(String, "dump")]
fn dump(vm: &Vm, string: Str) -> Str {
    Str::from_bytes(vm, &quote(vm, string, None), string.encoding())
}

fn hex(digits: Option<&[u8]>) -> Option<u32> {
    digits
        .filter(|digits| (1..=6).contains(&digits.len()))?
        .iter()
        .try_fold(0, |sum, &digit| Some(sum * 16 + char::from(digit).to_digit(16)?))
}

#[method(String, "undump")]
fn undump(vm: &Vm, string: Str) -> Result<Str> {
    let fail = |message| vm.error(RuntimeError, message);
    let malformed = "invalid dumped string; not wrapped with '\"' nor '\"...\".force_encoding(\"...\")' form";
    let mut rest = match string.bytes(vm) {
        bytes if !bytes.is_ascii() => return Err(fail("non-ASCII character detected")),
        bytes if bytes.contains(&0) => return Err(fail("string contains null byte")),
        [b'"', rest @ ..] if !rest.is_empty() => rest,
        _ => return Err(fail(malformed)),
    };
    let (mut bytes, mut encoding) = (Vec::new(), string.encoding());
    loop {
        let used = match rest {
            [] => return Err(fail("unterminated dumped string")),
            [b'"'] => return Ok(Str::from_bytes(vm, &bytes, encoding)),
            [b'"', ..] => return Err(fail(malformed)),
            [b'\\', b'x', digits @ ..] => {
                bytes.push(hex(digits.get(..2)).ok_or_else(|| fail("invalid hex escape"))? as u8);
                4
            }
            [b'\\', b'u', digits @ ..] => {
                let close = memchr::memchr(b'}', digits).filter(|_| digits[0] == b'{');
                let list = close.map_or(digits.get(..4), |close| digits.get(1..close));
                for digits in list.unwrap_or_default().split(|&byte| byte == b' ') {
                    let char =
                        hex(Some(digits)).and_then(char::from_u32).ok_or_else(|| fail("invalid Unicode escape"))?;
                    bytes.extend(char.to_string().bytes());
                }
                encoding = Encoding::UTF_8;
                close.map_or(6, |close| close + 3)
            }
            [b'\\', letter, ..] => {
                match NAMED.iter().find(|named| named.1 == *letter) {
                    Some(&(byte, _)) => bytes.push(byte),
                    None if b"\\\"#".contains(letter) => bytes.push(*letter),
                    None => bytes.extend([b'\\', *letter]),
                }
                2
            }
            [byte, ..] => {
                bytes.push(*byte);
                1
            }
        };
        rest = &rest[used..];
    }
}
