//! Text as a quoted literal would spell it.

use crate::characters::Text;
use crate::charset::to_unicode;
use boule_encoding::Encoding;
use ferroni::encodings::utf8::ONIG_ENCODING_UTF8;
use ferroni::oniguruma::ONIGENC_CTYPE_PRINT;
use ferroni::regenc::Encoding as _;

/// Control characters, each with the letter that follows a backslash to stand for it.
pub const NAMED: [(u8, u8); 8] =
    [(7, b'a'), (8, b'b'), (9, b't'), (10, b'n'), (11, b'v'), (12, b'f'), (13, b'r'), (27, b'e')];

pub fn is_printable(code: u32, encoding: Encoding) -> bool {
    match code {
        ..0x80 => (0x20..0x7f).contains(&code),
        _ if encoding.is_unicode() => code != 0x85 && ONIG_ENCODING_UTF8.is_code_ctype(code, ONIGENC_CTYPE_PRINT),
        _ if !encoding.is_single_byte() => true,
        _ => to_unicode(code, encoding).is_some_and(|char| !char.is_control()),
    }
}

/// Whether it stands for itself, whatever follows it.
#[inline]
pub fn is_plain(byte: &u8) -> bool {
    matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'#' | b'\\')
}

/// Printable characters beyond ASCII stay if they are in the encoding `shown`.
pub fn escape(text: Text<'_>, shown: Option<Encoding>, adds_quotes: bool) -> Vec<u8> {
    let (encoding, mut quoted) = (text.encoding, Vec::with_capacity(text.bytes.len() + 2));
    quoted.extend(adds_quotes.then_some(b'"'));
    let is_bytewise = text.has_plain_ascii() && !encoding.is_dummy();
    let mut start = 0;
    while start < text.bytes.len() {
        if is_bytewise && is_plain(&text.bytes[start]) {
            let rest = &text.bytes[start..];
            let plain = &rest[..rest.iter().take_while(|byte| is_plain(byte)).count()];
            quoted.extend_from_slice(plain);
            start += plain.len();
            continue;
        }
        let range = start..text.next(start);
        start = range.end;
        let interpolates = || matches!(text.ascii_at(range.end), Some(b'{' | b'$' | b'@'));
        let escape = match (text.code_at(range.start), text.ascii_at(range.start)) {
            (_, Some(byte @ b' '..=b'~')) if !encoding.is_dummy() => {
                let is_special = matches!(byte, b'"' | b'\\') || byte == b'#' && interpolates();
                quoted.extend((adds_quotes && is_special).then_some(b'\\'));
                quoted.push(byte);
                continue;
            }
            (Some(code @ 0x80..), _) if shown == Some(encoding) && is_printable(code, encoding) => {
                quoted.extend_from_slice(&text.bytes[range]);
                continue;
            }
            (_, Some(byte)) if let Some(named) = NAMED.iter().find(|named| named.0 == byte) => {
                format!("\\{}", char::from(named.1))
            }
            (Some(code @ 0x1_0000..), _) if encoding.is_unicode() => format!("\\u{{{code:X}}}"),
            (Some(code), _) if encoding.is_unicode() && (code >= 0x80 || shown.is_some()) => {
                format!("\\u{code:04X}")
            }
            (Some(code @ 0x100..), _) => format!("\\x{{{code:X}}}"),
            (Some(code), _) => format!("\\x{code:02X}"),
            (None, _) => text.bytes[range].iter().map(|byte| format!("\\x{byte:02X}")).collect(),
        };
        quoted.extend(escape.bytes());
    }
    quoted.extend(adds_quotes.then_some(b'"'));
    quoted
}
