//! Strings as source text: `inspect`, `dump` and `undump`.

use super::Text;
use crate::encoding::{default_external, default_internal, require_ascii_compatible, to_unicode};
use boule_vm::Builtin::RuntimeError;
use boule_vm::{Encoding, Hash, NIL, Result, Str, Symbol, Value, Vm, method, sym};
use ferroni::encodings::utf8::ONIG_ENCODING_UTF8;
use ferroni::oniguruma::ONIGENC_CTYPE_PRINT;
use ferroni::regenc::Encoding as _;

/// Control characters, each with the letter that follows a backslash to stand for it.
const NAMED: [(u8, u8); 8] =
    [(7, b'a'), (8, b'b'), (9, b't'), (10, b'n'), (11, b'v'), (12, b'f'), (13, b'r'), (27, b'e')];

pub fn is_printable(code: u32, encoding: Encoding) -> bool {
    match code {
        ..0x80 => (0x20..0x7f).contains(&code),
        _ if encoding.is_unicode() => code != 0x85 && ONIG_ENCODING_UTF8.is_code_ctype(code, ONIGENC_CTYPE_PRINT),
        _ if !encoding.is_single_byte() => true,
        _ => to_unicode(code, encoding).is_some_and(|char| !char.is_control()),
    }
}

/// The encoding of what `inspect` gives.
pub fn inspection_encoding(vm: &Vm) -> Encoding {
    let encoding = default_internal(vm).unwrap_or_else(|| default_external(vm));
    if encoding.is_ascii_compatible() { encoding } else { Encoding::US_ASCII }
}

/// Printable characters beyond ASCII stay if they are in the encoding `shown`.
fn escape(text: Text<'_>, shown: Option<Encoding>, adds_quotes: bool) -> Vec<u8> {
    let (encoding, mut quoted) = (text.encoding, Vec::with_capacity(text.bytes.len() + 2));
    quoted.extend(adds_quotes.then_some(b'"'));
    for range in text.ranges() {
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

/// A byte can take four characters, in a `Vec` that doubles.
fn check_room_to_escape(vm: &Vm, string: Str) -> Result<()> {
    vm.check_native_room(string.len().saturating_mul(8))
}

/// For a name, or for a message.
pub fn inspect(vm: &Vm, string: Str) -> Str {
    let encoding = inspection_encoding(vm);
    Str::from_bytes(vm, &escape(Text::of(vm, string), Some(encoding), true), encoding)
}

#[method(String, "inspect")]
fn inspect_any_length(vm: &Vm, string: Str) -> Result<Str> {
    check_room_to_escape(vm, string)?;
    let encoding = inspection_encoding(vm);
    Str::try_from_bytes(vm, &escape(Text::of(vm, string), Some(encoding), true), encoding)
}

/// Calls `inspect`, and escapes a result in another encoding, so that it can be printed or joined to others.
pub fn inspect_value(vm: &mut Vm, value: Value) -> Result<Str> {
    let inspected = vm.inspect(value)?;
    let shown = inspection_encoding(vm);
    if inspected.encoding() == shown || inspected.is_ascii() {
        return Ok(inspected);
    }
    check_room_to_escape(vm, inspected)?;
    Str::try_from_bytes(vm, &escape(Text::of(vm, inspected), Some(shown), false), Encoding::US_ASCII)
}

/// Runs `describe`, unless this fiber is inside the object's `inspect` already, or the library's `pp` is printing it.
pub fn guard_inspection<T>(
    vm: &mut Vm,
    object: Value,
    describe: impl FnOnce(&mut Vm) -> Result<T>,
) -> Result<Option<T>> {
    let table_in = |owner: Option<Hash>, name: Symbol| owner?.get_immediate(name)?.as_hash();
    let printed = table_in(table_in(crate::fiber::current(vm).locals, sym!("__recursive_key__")), sym!("inspect"));
    if printed.is_some_and(|printed| printed.position_of_plain(vm, object).flatten().is_some()) {
        return Ok(None);
    }
    vm.guard_recursion(sym!("inspect"), object, NIL, describe)
}

fn dumped(vm: &Vm, string: Str) -> (Vec<u8>, Encoding) {
    let encoding = string.encoding();
    let read_as = if encoding == Encoding::UTF_8 { encoding } else { Encoding::BINARY };
    let mut quoted = escape(Text::unchecked(string.bytes(vm), read_as), None, true);
    if encoding.is_ascii_compatible() {
        return (quoted, encoding);
    }
    quoted.extend(format!(".dup.force_encoding(\"{}\")", encoding.name()).bytes());
    (quoted, Encoding::BINARY)
}

/// For a message.
pub fn dump(vm: &Vm, string: Str) -> Str {
    let (bytes, encoding) = dumped(vm, string);
    Str::from_bytes(vm, &bytes, encoding)
}

#[method(String, "dump")]
fn dump_any_length(vm: &Vm, string: Str) -> Result<Str> {
    check_room_to_escape(vm, string)?;
    let (bytes, encoding) = dumped(vm, string);
    Str::try_from_bytes(vm, &bytes, encoding)
}

fn hex(digits: Option<&[u8]>) -> Option<u32> {
    digits
        .filter(|digits| (1..=6).contains(&digits.len()))?
        .iter()
        .try_fold(0, |sum, &digit| Some(sum * 16 + char::from(digit).to_digit(16)?))
}

#[method(String, "undump")]
fn undump(vm: &Vm, string: Str) -> Result<Str> {
    require_ascii_compatible(vm, string)?;
    vm.check_native_room(2 * string.len())?;
    let fail = |message| vm.error(RuntimeError, message);
    let malformed = "invalid dumped string; not wrapped with '\"' nor '\"...\".force_encoding(\"...\")' form";
    let mut rest = match string.bytes(vm) {
        bytes if !bytes.is_ascii() => return Err(fail("non-ASCII character detected")),
        bytes if bytes.contains(&0) => return Err(fail("string contains null byte")),
        [b'"', rest @ ..] if !rest.is_empty() => rest,
        _ => return Err(fail(malformed)),
    };
    let (mut bytes, mut encoding, mut has_unicode, mut has_high_bytes) = (Vec::new(), string.encoding(), false, false);
    loop {
        let used = match rest {
            [] => return Err(fail("unterminated dumped string")),
            [b'"'] => return Str::try_from_bytes(vm, &bytes, encoding),
            [b'"', ..] if has_unicode => {
                return Err(fail("dumped string contained Unicode escape but used force_encoding"));
            }
            [b'"', call @ ..] => {
                let name = call.strip_prefix(b".dup").unwrap_or(call).strip_prefix(b".force_encoding(\"");
                let name = name.and_then(|name| name.strip_suffix(b"\")")).filter(|name| !name.contains(&b'"'));
                let encoding = Encoding::find(&String::from_utf8_lossy(name.ok_or_else(|| fail(malformed))?));
                let encoding = encoding.ok_or_else(|| fail("dumped string has unknown encoding name"))?;
                return Str::try_from_bytes(vm, &bytes, encoding);
            }
            [b'\\', b'x', digits @ ..] => {
                bytes.push(hex(digits.get(..2)).ok_or_else(|| fail("invalid hex escape"))? as u8);
                has_high_bytes |= !bytes[bytes.len() - 1].is_ascii();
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
                (encoding, has_unicode) = (Encoding::UTF_8, true);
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
        if has_unicode && has_high_bytes {
            return Err(fail("hex escape and Unicode escape are mixed"));
        }
        rest = &rest[used..];
    }
}
