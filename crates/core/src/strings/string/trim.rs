//! Removing from the ends. Each operation computes the bytes to keep, for a copy or in place.

use super::TextOfString;
use super::translate::CharSet;
use boule_text::characters::{Text, is_space, spelled};
use boule_vm::Builtin::{ArgumentError, EncodingCompatibilityError};
use boule_vm::{Nilable, Rest, Result, Str, Validity, Value, Vm, method, sym};
use std::ops::Range;

/// Declares a method and its `!` form, given an expression for the range of bytes to keep.
macro_rules! trimming {
    ($(
        $name:ident $plain:literal $bang:literal |$vm:ident, $string:ident $(, $argument:ident: $type:ty)?| $kept:expr;
    )*) => {$(
        mod $name {
            use super::*;

            #[method(String, $plain, borrows(strings))]
            fn copy($vm: &mut Vm, $string: Str $(, $argument: $type)?) -> Result<Str> {
                let kept = $kept;
                Ok($string.substring($vm, kept))
            }

            #[method(String, $bang, mutates, borrows(strings))]
            fn in_place($vm: &mut Vm, $string: Str $(, $argument: $type)?) -> Result<Option<Str>> {
                let kept = $kept;
                keep($vm, $string, kept)
            }
        }
    )*};
}

trimming! {
    strip "strip" "strip!" |vm, string, selectors: Rest<'_>| stripped(vm, string, &selectors, true, true)?;
    lstrip "lstrip" "lstrip!" |vm, string, selectors: Rest<'_>| stripped(vm, string, &selectors, true, false)?;
    rstrip "rstrip" "rstrip!" |vm, string, selectors: Rest<'_>| stripped(vm, string, &selectors, false, true)?;
    chomp "chomp" "chomp!" |vm, string, separator: Option<Value>| 0..chomped(vm, string, separator)?;
    chop "chop" "chop!" |vm, string| 0..chopped(Text::at_places(vm, string));
    prefix "delete_prefix" "delete_prefix!" |vm, string, prefix: Str|
        prefix_len(vm, string, prefix)?..string.len();
    suffix "delete_suffix" "delete_suffix!" |vm, string, suffix: Str|
        0..string.len() - suffix_len(vm, string, suffix)?;
}

fn keep(vm: &Vm, string: Str, kept: Range<usize>) -> Result<Option<Str>> {
    if kept.len() == string.len() {
        return Ok(None);
    }
    // Converting the argument may have frozen it.
    vm.check_frozen(string.into())?;
    string.keep(vm, kept).map(|()| Some(string))
}

fn stripped(vm: &mut Vm, string: Str, selectors: &[Value], left: bool, right: bool) -> Result<Range<usize>> {
    if selectors.is_empty() && (right || string.known_validity().is_some()) && string.is_ascii() {
        let (bytes, is_kept) = (string.bytes(vm), |&byte: &u8| byte != 0 && !is_space(byte));
        let start = if left { bytes.iter().position(is_kept).unwrap_or(bytes.len()) } else { 0 };
        let end = if right { bytes.iter().rposition(is_kept).map_or(start, |last| last + 1) } else { bytes.len() };
        return Ok(start..end);
    }
    let set = (!selectors.is_empty()).then(|| CharSet::new(vm, string, selectors)).transpose()?;
    let (text, encoding) = (Text::at_places(vm, string), string.encoding().name());
    let is_stripped = |offset| match (text.code_at(offset), &set) {
        (None, None) if text.is_single_byte() => Ok(false),
        (None, _) => Err(vm.error(ArgumentError, format!("invalid byte sequence in {encoding}"))),
        (Some(code), Some(set)) => Ok(set.contains(code)),
        (Some(code), None) => Ok(code == 0 || u8::try_from(code).is_ok_and(is_space)),
    };
    let (mut start, mut end) = (0, string.len());
    while left && start < end && is_stripped(start)? {
        start = text.next(start);
    }
    if right && string.validity() == Validity::Broken {
        return Err(vm.error(EncodingCompatibilityError, format!("invalid byte sequence in {encoding}")));
    }
    if right && text.encoding.is_dummy() {
        return Err(
            vm.error(EncodingCompatibilityError, format!("incompatible encoding with this operation: {encoding}"))
        );
    }
    while right && start < end && is_stripped(text.previous(end))? {
        end = text.previous(end);
    }
    Ok(start..end)
}

/// The length of the first `len` bytes without this ASCII character, if they end with it.
#[inline(always)]
fn without(text: Text<'_>, len: usize, ending: u8) -> Option<usize> {
    if text.encoding.unit() == 1 {
        return (text.bytes[..len].last() == Some(&ending)).then(|| len - 1);
    }
    let rest = text.bytes[..len].strip_suffix(&*spelled(&[ending], text.encoding))?;
    rest.len().is_multiple_of(text.encoding.unit()).then_some(rest.len())
}

/// As [`without`], for a newline and any carriage return before it.
#[inline]
pub(super) fn without_newline(text: Text<'_>, len: usize) -> Option<usize> {
    without(text, len, b'\n').map(|len| without(text, len, b'\r').unwrap_or(len))
}

fn chomped(vm: &mut Vm, string: Str, separator: Option<Value>) -> Result<usize> {
    let given = separator.map_or_else(|| vm.global(sym!("$/")), Ok)?;
    let Nilable::<Str>(Some(separator)) = vm.convert(given)? else { return Ok(string.len()) };
    let (text, len) = (Text::unchecked(string.bytes(vm), string.encoding()), string.len());
    if separator.is_empty() {
        return Ok(std::iter::successors(Some(len), |&len| without_newline(text, len)).last().unwrap_or(len));
    }
    if without(Text::unchecked(separator.bytes(vm), separator.encoding()), separator.len(), b'\n') == Some(0) {
        return Ok(without_newline(text, len).or_else(|| without(text, len, b'\r')).unwrap_or(len));
    }
    if separator.len() > len {
        return Ok(len);
    }
    string.joint_encoding(vm, separator)?;
    Ok(len - suffix_len(vm, string, separator)?)
}

fn chopped(text: Text<'_>) -> usize {
    let len = text.bytes.len();
    without_newline(text, len).unwrap_or_else(|| if len == 0 { 0 } else { text.previous(len) })
}

fn prefix_len(vm: &Vm, string: Str, prefix: Str) -> Result<usize> {
    if prefix.validity() == Validity::Broken && string.validity() != Validity::Broken {
        return Ok(0);
    }
    string.joint_encoding(vm, prefix)?;
    Ok(if Text::at_places(vm, string).starts_with(prefix.bytes(vm)) { prefix.len() } else { 0 })
}

fn suffix_len(vm: &Vm, string: Str, suffix: Str) -> Result<usize> {
    if suffix.validity() == Validity::Broken {
        return Ok(0);
    }
    string.joint_encoding(vm, suffix)?;
    Ok(if Text::at_places(vm, string).ends_with(suffix.bytes(vm)) { suffix.len() } else { 0 })
}
