//! Strings as source text: `inspect`, `dump` and `undump`.

use super::TextOfString;
use crate::strings::encoding::{default_external, default_internal, require_ascii_compatible};
use boule_text::characters::{Text, is_space};
use boule_text::escape::{NAMED, escape, is_plain};
use boule_vm::Builtin::RuntimeError;
use boule_vm::{Encoding, Result, Str, Validity, Value, Vm, method};

/// The encoding of what `inspect` gives.
pub fn inspection_encoding(vm: &Vm) -> Encoding {
    let encoding = default_internal(vm).unwrap_or_else(|| default_external(vm));
    if encoding.is_ascii_compatible() { encoding } else { Encoding::US_ASCII }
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
    let (encoding, bytes) = (inspection_encoding(vm), string.bytes(vm));
    if string.encoding().is_ascii_compatible() && bytes.iter().all(is_plain) {
        let quoted = Str::with_capacity(vm, bytes.len() + 2, encoding)?;
        [b"\"", bytes, b"\""].into_iter().try_for_each(|part| quoted.append(vm, part))?;
        quoted.set_validity(Some(Validity::Ascii));
        return Ok(quoted);
    }
    check_room_to_escape(vm, string)?;
    Str::try_from_bytes(vm, &escape(Text::of(vm, string), Some(encoding), true), encoding)
}

/// Calls `inspect`, and escapes a result in another encoding, so that it can be printed or joined to others.
pub fn inspect_value(vm: &mut Vm, value: Value) -> Result<Str> {
    let inspected = vm.inspect(value)?;
    if inspected.is_ascii() || inspected.encoding() == inspection_encoding(vm) {
        return Ok(inspected);
    }
    check_room_to_escape(vm, inspected)?;
    Str::try_from_bytes(vm, &escape(Text::of(vm, inspected), Some(inspection_encoding(vm)), false), Encoding::US_ASCII)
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
            [b'"', call @ ..] => {
                let name = call.strip_prefix(b".dup").unwrap_or(call).strip_prefix(b".force_encoding(\"");
                let name = name.and_then(|name| name.strip_suffix(b"\")")).filter(|name| !name.contains(&b'"'));
                let encoding = Encoding::find(&String::from_utf8_lossy(name.ok_or_else(|| fail(malformed))?));
                if has_unicode {
                    return Err(fail("dumped string contained Unicode escape but used force_encoding"));
                }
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
                let list = close.map_or(digits.get(..4), |close| digits.get(1..close)).unwrap_or_default();
                let codes = list.split(|&byte| close.is_some() && is_space(byte));
                for digits in codes.filter(|digits| close.is_none() || !digits.is_empty()) {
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

/// The start of a container's `inspect`, with room for what a few short elements take.
pub fn begin_inspection(vm: &Vm, opening: &[u8], count: usize) -> Result<Str> {
    let output = Str::with_capacity(vm, 16 * count.min(16), Encoding::US_ASCII)?;
    output.append(vm, opening).map(|()| output)
}

/// Appends a value's `inspect`. The first one in a container, being `leading`, gives the text its encoding.
pub fn append_inspected(vm: &mut Vm, output: Str, value: Value, leading: bool) -> Result<()> {
    let inspected = inspect_value(vm, value)?;
    if leading {
        output.set_encoding(inspected.encoding());
    }
    output.concat(vm, inspected)?;
    vm.poll_collector()
}
