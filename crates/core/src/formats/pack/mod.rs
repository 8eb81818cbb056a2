//! The templates of `Array#pack` and `String#unpack`.

mod decode;
mod encode;
mod pointers;

use crate::strings::encoding::require_ascii_compatible;
use boule_text::characters;
use boule_vm::Builtin::{ArgumentError, RangeError};
use boule_vm::{Result, Str, Vm};
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Count {
    Default,
    Given(usize),
    /// `*`
    All,
}

impl Count {
    fn or(self, default: usize, all: usize) -> usize {
        match self {
            Self::Default => default,
            Self::Given(count) => count,
            Self::All => all,
        }
    }
}

#[derive(Clone, Copy)]
enum Kind {
    Signed,
    Unsigned,
    Float,
}

/// How a number is laid out.
#[derive(Clone, Copy)]
struct Layout {
    kind: Kind,
    size: usize,
    is_big_endian: bool,
}

#[derive(Clone, Copy)]
struct Directive {
    letter: u8,
    count: Count,
    number: Option<Layout>,
}

fn layout(letter: u8, modifiers: &[u8]) -> Option<Layout> {
    let is_native = modifiers.iter().any(|modifier| b"_!".contains(modifier));
    let is_big_endian = modifiers.contains(&b'>') || cfg!(target_endian = "big") && !modifiers.contains(&b'<');
    let kind = if letter.is_ascii_lowercase() { Kind::Signed } else { Kind::Unsigned };
    let (kind, size, is_big_endian) = match letter {
        b'c' | b'C' => (kind, 1, false),
        b's' | b'S' => (kind, 2, is_big_endian),
        b'l' | b'L' if is_native => (kind, size_of::<libc::c_long>(), is_big_endian),
        b'i' | b'I' | b'l' | b'L' => (kind, 4, is_big_endian),
        b'q' | b'Q' | b'j' | b'J' => (kind, 8, is_big_endian),
        b'n' | b'v' => (Kind::Unsigned, 2, letter == b'n'),
        b'N' | b'V' => (Kind::Unsigned, 4, letter == b'N'),
        b'f' | b'F' => (Kind::Float, 4, is_big_endian),
        b'd' | b'D' => (Kind::Float, 8, is_big_endian),
        b'e' | b'g' => (Kind::Float, 4, letter == b'g'),
        b'E' | b'G' => (Kind::Float, 8, letter == b'G'),
        _ => return None,
    };
    Some(Layout { kind, size, is_big_endian })
}

/// `verb` is "pack" or "unpack".
fn parse(vm: &Vm, template: Str, verb: &str) -> Result<SmallVec<[Directive; 8]>> {
    require_ascii_compatible(vm, template)?;
    let span = |bytes: &[u8], belongs: fn(&u8) -> bool| bytes.iter().take_while(|byte| belongs(byte)).count();
    let (mut rest, mut directives) = (template.bytes(vm), SmallVec::new());
    while let Some((&letter, after)) = rest.split_first() {
        rest = after;
        if letter == b'#' {
            rest = &rest[span(rest, |&byte| byte != b'\n')..];
        }
        if letter == b'#' || characters::is_space(letter) {
            continue;
        }
        let (modifiers, after) = rest.split_at(span(rest, |byte| b"_!<>".contains(byte)));
        if let Some(&modifier) = modifiers.first().filter(|_| !b"sSiIlLqQjJ".contains(&letter)) {
            return Err(vm.error(ArgumentError, format!("'{}' allowed only after types sSiIlLqQjJ", modifier as char)));
        }
        if modifiers.contains(&b'<') && modifiers.contains(&b'>') {
            return Err(vm.error(RangeError, "Can't use both '<' and '>'"));
        }
        let (digits, count);
        (digits, rest) = after.split_at(if after.starts_with(b"*") { 1 } else { span(after, u8::is_ascii_digit) });
        count = match digits {
            b"" => Count::Default,
            b"*" => Count::All,
            _ => {
                let count = String::from_utf8_lossy(digits).parse::<isize>();
                Count::Given(count.map_err(|_| vm.error(RangeError, "pack length too big"))? as usize)
            }
        };
        let number = layout(letter, modifiers);
        if letter == b'%' {
            return Err(vm.error(ArgumentError, "% is not supported"));
        }
        if number.is_none() && !b"aAZbBhHUwmMupPxX@".contains(&letter) {
            let show = |bytes: &[u8]| {
                bytes
                    .iter()
                    .map(|&byte| {
                        if byte.is_ascii_graphic() || byte == b' ' {
                            char::from(byte).into()
                        } else {
                            format!("\\x{byte:02X}")
                        }
                    })
                    .collect::<String>()
            };
            return Err(vm.error(
                ArgumentError,
                format!("unknown {verb} directive '{}' in '{}'", show(&[letter]), show(template.bytes(vm))),
            ));
        }
        directives.push(Directive { letter, count, number });
    }
    Ok(directives)
}

/// For `b`, `B`, `h` and `H`: the bits in a digit, and where in its byte the digit at `index` goes.
fn digit_place(letter: u8, index: usize) -> (usize, usize) {
    let bits = if letter.eq_ignore_ascii_case(&b'b') { 1 } else { 4 };
    let from_low_end = index % (8 / bits) * bits;
    (bits, if letter.is_ascii_lowercase() { from_low_end } else { 8 - bits - from_low_end })
}
