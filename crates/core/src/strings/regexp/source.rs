//! Regexps as text: `inspect`, `to_s`, `escape` and `union`.

use super::matching::Subject;
use super::{EXTENDED, FIXEDENCODING, IGNORECASE, MULTILINE, NOENCODING, Regexp, analyze, try_convert};
use crate::strings::string::{TextOfString, inspection_encoding};
use boule_text::characters::{Text, is_space, spelled};
use boule_text::regexp::Warnings;
use boule_vm::Builtin::ArgumentError;
use boule_vm::{Array, Encoding, Gc, NIL, Rest, Result, Str, Value, Vm, method};

const LETTERS: [(u8, i64); 3] = [(b'm', MULTILINE), (b'i', IGNORECASE), (b'x', EXTENDED)];

fn letters(options: i64) -> Vec<u8> {
    LETTERS.iter().filter(|letter| options & letter.1 != 0).map(|letter| letter.0).collect()
}

/// The source in printable form. With `shown`, characters beyond ASCII stay only in that encoding.
fn body(vm: &Vm, source: Str, shown: Option<Encoding>, escapes_slashes: bool) -> Vec<u8> {
    let (text, mut body, mut is_escaped) = (Text::of(vm, source), Vec::new(), false);
    let is_plain = |&byte: &u8| byte != b'/' && (byte.is_ascii_graphic() || is_space(byte));
    if text.has_plain_ascii() && text.bytes.iter().all(is_plain) {
        return text.bytes.into();
    }
    let written = if shown.is_some() { Encoding::US_ASCII } else { text.encoding };
    for range in text.ranges() {
        let ascii = text.ascii_at(range.start);
        let escape = match (ascii, text.code_at(range.start)) {
            (Some(b'/'), _) if escapes_slashes && !is_escaped => "\\/".into(),
            (Some(byte), _) if is_escaped || is_space(byte) || byte.is_ascii_graphic() => {
                body.extend(&*spelled(&[byte], written));
                String::new()
            }
            (None, Some(_)) if shown.is_none_or(|shown| shown == text.encoding) => {
                body.extend(&text.bytes[range]);
                String::new()
            }
            (None, Some(code @ 0x1_0000..)) if text.encoding.is_unicode() => format!("\\u{{{code:X}}}"),
            (None, Some(code)) if text.encoding.is_unicode() => format!("\\u{code:04X}"),
            (_, Some(code @ 0x100..)) => format!("\\x{{{code:X}}}"),
            (_, code) => format!("\\x{:02X}", code.unwrap_or(text.bytes[range.start].into())),
        };
        body.extend(&*spelled(escape.as_bytes(), written));
        is_escaped = ascii == Some(b'\\') && !is_escaped;
    }
    body
}

pub(super) fn literal(vm: &Vm, source: Str, options: i64) -> Str {
    let suffix: &[u8] = if options & NOENCODING == 0 { b"" } else { b"n" };
    let encoding = Some(source.encoding()).filter(|own| own.is_ascii_compatible()).unwrap_or(Encoding::US_ASCII);
    let body = body(vm, source, Some(inspection_encoding(vm)), true);
    Str::from_bytes(vm, &[b"/", &*body, b"/", &letters(options), suffix].concat(), encoding)
}

/// For a warning.
pub(super) fn on_one_line(vm: &Vm, source: Str) -> String {
    let spell = |char: char| if char.is_ascii_control() { format!("\\x{:02x}", char as u8) } else { char.into() };
    literal(vm, source, 0).text(vm).chars().map(spell).collect()
}

#[method(Regexp, "inspect")]
fn inspect(vm: &Vm, regexp: Gc<Regexp>) -> Str {
    regexp.view(vm).source.map_or_else(
        || Str::new(vm, &vm.default_to_s(regexp.into())),
        |source| literal(vm, source, regexp.view(vm).options),
    )
}

/// The rest and the options of a source that starts by setting them, `(?i)...`, or is one group such as `(?i-m:...)`.
fn unwrap_group(vm: &Vm, source: Str, mut options: i64) -> Option<(Str, i64)> {
    let mut rest = source.bytes(vm);
    while let Some(inside) = rest.strip_prefix(b"(?") {
        let (end, mut is_on) = (memchr::memchr2(b':', b')', inside)?, true);
        for &flag in &inside[..end] {
            match LETTERS.iter().find(|letter| letter.0 == flag) {
                Some(&(_, bit)) => options = if is_on { options | bit } else { options & !bit },
                None if flag == b'-' && is_on => is_on = false,
                None => return None,
            }
        }
        rest = &inside[end + 1..];
        if inside[end] == b':' {
            // In `(?:a)|(?:b)` the first group does not end at the last parenthesis, and the inside is no pattern.
            let inside = Str::from_bytes(vm, rest.strip_suffix(b")")?, source.encoding());
            return analyze(vm, inside, options, &mut Warnings::default()).ok().map(|_| (inside, options));
        }
    }
    (rest.len() < source.len()).then(|| (Str::from_bytes(vm, rest, source.encoding()), options))
}

#[method(Regexp, "to_s")]
fn to_s(vm: &Vm, regexp: Gc<Regexp>) -> Result<Str> {
    let (source, known) = (regexp.view(vm).source(vm)?, &regexp.view(vm).programs.as_group);
    if let Some(text) = known.get() {
        return Ok(Str::from_bytes(vm, text, source.encoding()));
    }
    let text = as_group(vm, regexp, true)?;
    if source.bytes(vm).starts_with(b"(?") {
        known.get_or_init(|| text.bytes(vm).into());
    }
    Ok(text)
}

fn as_group(vm: &Vm, regexp: Gc<Regexp>, escapes_slashes: bool) -> Result<Str> {
    let source = regexp.view(vm).source(vm)?;
    let (source, options) =
        unwrap_group(vm, source, regexp.view(vm).options).unwrap_or((source, regexp.view(vm).options));
    let (on, off) = (letters(options), letters(!options));
    let dash: &[u8] = if off.is_empty() { b"" } else { b"-" };
    let (opening, encoding) = ([b"(?", &*on, dash, &off, b":"].concat(), source.encoding());
    let parts =
        [&*spelled(&opening, encoding), &body(vm, source, None, escapes_slashes), &spelled(b")", encoding)].concat();
    Ok(Str::from_bytes(vm, &parts, encoding))
}

/// The letter that follows a backslash to stand for a character, if that needs one.
#[inline]
fn escape_letter(byte: u8) -> Option<u8> {
    match byte {
        b'\t'..=b'\r' => Some(b"tnvfr"[usize::from(byte - b'\t')]),
        b' ' | b'#' | b'$' | b'('..=b'+' | b'-' | b'.' | b'?' | b'['..=b'^' | b'{'..=b'}' => Some(byte),
        _ => None,
    }
}

pub(super) fn escaped(vm: &Vm, string: Str) -> Str {
    let (text, mut escaped) = (Text::of(vm, string), Vec::with_capacity(string.len() + 32));
    if text.has_plain_ascii() {
        for &byte in text.bytes {
            match escape_letter(byte) {
                Some(letter) => escaped.extend([b'\\', letter]),
                None => escaped.push(byte),
            }
        }
    } else {
        for range in text.ranges() {
            match text.ascii_at(range.start).and_then(escape_letter) {
                Some(letter) => escaped.extend_from_slice(&spelled(&[b'\\', letter], text.encoding)),
                None => escaped.extend_from_slice(&text.bytes[range]),
            }
        }
    }
    Str::from_bytes(vm, &escaped, if string.is_ascii() { Encoding::US_ASCII } else { string.encoding() })
}

#[method(Regexp, "escape", "quote", singleton, borrows(strings))]
fn escape(vm: &Vm, _: Value, subject: Subject) -> Str {
    escaped(vm, subject.0)
}

#[method(Regexp, "union", singleton)]
fn union(vm: &mut Vm, _: Value, patterns: Rest<'_>) -> Result<Gc<Regexp>> {
    let list = if let [only] = *patterns { vm.try_to_array(only)? } else { None };
    let patterns = list.unwrap_or_else(|| Array::from_slice(vm, &patterns));
    let (mut source, mut fixed, mut has_ascii) =
        (Vec::from(if patterns.is_empty() { "(?!)" } else { "" }), None, false);
    for (index, pattern) in patterns.iter().enumerate() {
        let (alternative, is_fixed) = match try_convert(vm, NIL, pattern)? {
            Some(regexp) if patterns.len() == 1 => return Ok(regexp),
            Some(regexp) => (as_group(vm, regexp, false)?, regexp.view(vm).options & FIXEDENCODING != 0),
            None => vm.convert(pattern).map(|Subject(string)| (escaped(vm, string), !string.is_ascii()))?,
        };
        let encoding = alternative.encoding();
        has_ascii |= !is_fixed;
        match if is_fixed { fixed.replace(encoding) } else { fixed } {
            Some(before) if is_fixed && before != encoding => {
                let (before, after) = (before.display_name(), encoding.display_name());
                return Err(vm.error(ArgumentError, format!("incompatible encodings: {before} and {after}")));
            }
            _ if let Some(wide) = fixed.filter(|fixed| has_ascii && !fixed.is_ascii_compatible()) => {
                return Err(vm.error(ArgumentError, format!("ASCII incompatible encoding: {}", wide.name())));
            }
            _ => source.extend_from_slice(&spelled(if index == 0 { b"" } else { b"|" }, encoding)),
        }
        source.extend_from_slice(alternative.bytes(vm));
    }
    Regexp::new(vm, Str::from_bytes(vm, &source, fixed.unwrap_or(Encoding::US_ASCII)), 0)
}
