//! Regexp literals: finding invalid ones before their file runs, and joining the parts of interpolated ones.

use super::{NOENCODING, Regexp, analyze, explain};
use crate::strings::string::TextOfString;
use boule_compiler::{Compiled, RegexpLiteral};
use boule_text::characters::Text;
use boule_text::regexp::{Warnings, check_escapes};
use boule_vm::{Builtin, Encoding, Gc, Rest, Str, Validity, Value, Vm, method};

/// Fails with the text of a `SyntaxError`.
pub fn check_literals(vm: &Vm, compiled: &Compiled) -> Result<(), String> {
    for RegexpLiteral { source: text, options, line, is_part } in &compiled.regexps {
        let encoding = text.encoding.as_deref().and_then(Encoding::find).unwrap_or(Encoding::UTF_8);
        let (text, options) = (Str::from_bytes(vm, &text.bytes, encoding), i64::from(*options));
        let checked = match is_part {
            true => check_part(vm, text, options),
            false => analyze(vm, text, options, &mut Warnings::default()).map(drop),
        };
        checked
            .map_err(|problem| format!("{}:{line}: {}", compiled.unit.file(), explain(vm, &problem, text, options)))?;
    }
    Ok(())
}

/// Each part of an interpolated literal has to be whole characters and escapes.
fn check_part(vm: &Vm, part: Str, options: i64) -> Result<(), String> {
    if part.validity() == Validity::Broken {
        return Err("invalid multibyte character".into());
    }
    let is_bytes = options & NOENCODING != 0 || part.encoding() == Encoding::US_ASCII;
    check_escapes(Text::of(vm, part), options, if is_bytes { Encoding::BINARY } else { part.encoding() })
}

/// The encoding that a part ties the pattern to, by a character or an escape beyond ASCII.
fn tie_of(vm: &Vm, part: Str) -> Option<Encoding> {
    let own = Some(part.encoding()).filter(|&own| own != Encoding::US_ASCII).unwrap_or(Encoding::BINARY);
    if !part.is_ascii() {
        return Some(own);
    }
    let mut rest = part.bytes(vm);
    while let Some(at) = memchr::memchr(b'\\', rest) {
        match rest[at + 1..] {
            [b'x', b'8' | b'9' | b'a'..=b'f' | b'A'..=b'F', low, ..] if low.is_ascii_hexdigit() => return Some(own),
            [b'2' | b'3', b'0'..=b'7', b'0'..=b'7', ..] | [b'M', b'-', ..] => return Some(own),
            _ => rest = rest.get(at + 2..).unwrap_or_default(),
        }
    }
    None
}

#[method(Regexp, "__interpolated", singleton)]
fn interpolated(vm: &mut Vm, class: Value, options: i64, parts: Rest<'_>) -> boule_vm::Result<Gc<Regexp>> {
    let first = parts.first().and_then(|first| first.as_string());
    let source = Str::from_bytes(vm, b"", first.map_or(Encoding::UTF_8, Str::encoding));
    let mut tied: Option<Encoding> = None;
    let check =
        |vm: &Vm, part| check_part(vm, part, options).map_err(|problem| vm.error(Builtin::ArgumentError, problem));
    for &part in parts.iter() {
        let part = vm.to_s(part)?;
        // Only these can be wrong when the whole is right, so the others are not read unless it fails.
        let tie = tie_of(vm, part);
        if tie.is_some() && part.is_ascii() || part.validity() == Validity::Broken || part.bytes(vm).ends_with(b"\\") {
            check(vm, part)?;
        }
        if let Some(tie) = tie.filter(|_| options & NOENCODING == 0)
            && let Some(before) = tied.replace(tie).filter(|&before| before != tie)
        {
            let message = format!("encoding mismatch in dynamic regexp : {} and {}", before.name(), tie.name());
            return Err(vm.error(Builtin::RegexpError, message));
        }
        source.concat(vm, part)?;
    }
    tied.inspect(|&encoding| source.set_encoding(encoding));
    super::literal(vm, class, source, options).or_else(|unwind| {
        parts.iter().filter_map(|part| part.as_string()).try_for_each(|part| check(vm, part)).and(Err(unwind))
    })
}
