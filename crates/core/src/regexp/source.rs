//! Regexps as text: `inspect`, `to_s`, `escape` and `union`.

use super::{EXTENDED, IGNORECASE, MULTILINE, NOENCODING, Regexp, Subject, engine, translate, try_convert};
use crate::string::{Text, ascii, is_printable, is_space};
use boule_vm::{Array, Encoding, Gc, NIL, Rest, Result, Str, Value, Vm, method};

const LETTERS: [(u8, i64); 3] = [(b'm', MULTILINE), (b'i', IGNORECASE), (b'x', EXTENDED)];

fn letters(options: i64) -> Vec<u8> {
    LETTERS.iter().filter(|letter| options & letter.1 != 0).map(|letter| letter.0).collect()
}

/// The source as it would stand between slashes.
fn body(vm: &Vm, source: Str) -> Vec<u8> {
    let (text, mut body, mut is_escaped) = (Text::of(vm, source), Vec::new(), false);
    for range in text.ranges() {
        let byte = text.bytes[range.start];
        match text.code_at(range.start) {
            _ if byte == b'/' && !is_escaped => body.extend(b"\\/"),
            Some(0x80..) if source.encoding() == Encoding::UTF_8 => body.extend(&text.bytes[range]),
            _ if is_space(byte) || is_printable(byte.into(), Encoding::BINARY) => body.push(byte),
            _ => body.extend(format!("\\x{byte:02X}").bytes()),
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    body
}

pub(super) fn literal(vm: &Vm, source: Str, options: i64) -> Str {
    let suffix: &[u8] = if options & NOENCODING == 0 { b"" } else { b"n" };
    Str::from_bytes(vm, &[b"/", &*body(vm, source), b"/", &letters(options), suffix].concat(), source.encoding())
}

#[method(Regexp, "inspect")]
fn inspect(vm: &Vm, regexp: Gc<Regexp>) -> Str {
    regexp
        .source
        .map_or_else(|| Str::new(vm, &vm.default_to_s(regexp.into())), |source| literal(vm, source, regexp.options))
}

/// The inside and options of a source that is one group such as `(?i-m:...)`.
fn unwrap_group(vm: &Vm, source: Str, mut options: i64) -> Option<(Str, i64)> {
    let inside = source.bytes(vm).strip_prefix(b"(?")?.strip_suffix(b")")?;
    let (colon, mut is_on) = (memchr::memchr(b':', inside)?, true);
    for &flag in &inside[..colon] {
        match LETTERS.iter().find(|letter| letter.0 == flag) {
            Some(&(_, bit)) => options = if is_on { options | bit } else { options & !bit },
            None if flag == b'-' && is_on => is_on = false,
            None => return None,
        }
    }
    // In `(?:a)|(?:b)` the first group does not end at the last parenthesis, and the inside is no pattern.
    let pattern = translate::translate(&inside[colon + 1..], options & EXTENDED != 0).ok()?.pattern;
    engine::Program::new(pattern, options, source.encoding() != Encoding::BINARY).ok()?;
    Some((source.substring(vm, colon + 3..source.len() - 1), options))
}

#[method(Regexp, "to_s")]
fn to_s(vm: &Vm, regexp: Gc<Regexp>) -> Result<Str> {
    let source = regexp.parts(vm)?.0;
    let (source, options) = unwrap_group(vm, source, regexp.options).unwrap_or((source, regexp.options));
    let (on, off) = (letters(options), letters(!options));
    let dash: &[u8] = if off.is_empty() { b"" } else { b"-" };
    Ok(Str::from_bytes(vm, &[b"(?", &*on, dash, &off, b":", &body(vm, source), b")"].concat(), source.encoding()))
}

pub(super) fn escaped(vm: &Vm, string: Str) -> Str {
    let mut escaped = Vec::with_capacity(string.len());
    for &byte in string.bytes(vm) {
        match byte {
            b'\t'..=b'\r' => escaped.extend([b'\\', b"tnvfr"[usize::from(byte - b'\t')]]),
            _ if b"[]{}()|-*.\\?+^$# ".contains(&byte) => escaped.extend([b'\\', byte]),
            _ => escaped.push(byte),
        }
    }
    Str::from_bytes(vm, &escaped, if string.is_ascii() { Encoding::US_ASCII } else { string.encoding() })
}

#[method(Regexp, "escape", "quote", singleton)]
fn escape(vm: &Vm, _: Value, subject: Subject) -> Str {
    escaped(vm, subject.0)
}

#[method(Regexp, "union", singleton)]
fn union(vm: &mut Vm, _: Value, patterns: Rest<'_>) -> Result<Gc<Regexp>> {
    let list = if let [only] = *patterns { vm.try_to_array(only)? } else { None };
    let patterns = list.unwrap_or_else(|| Array::from_slice(vm, &patterns));
    let source = ascii(vm, if patterns.is_empty() { "(?!)" } else { "" });
    for (index, pattern) in patterns.iter().enumerate() {
        let alternative = match try_convert(vm, NIL, pattern)? {
            Some(regexp) if patterns.len() == 1 => return Ok(regexp),
            Some(regexp) => to_s(vm, regexp)?,
            None => vm.convert(pattern).map(|Subject(string)| escaped(vm, string))?,
        };
        source.append(vm, if index == 0 { b"" } else { b"|" })?;
        if source.is_ascii() && alternative.encoding() != Encoding::US_ASCII {
            source.set_encoding(alternative.encoding());
        }
        source.concat(vm, alternative)?;
    }
    Regexp::new(vm, source, 0)
}
