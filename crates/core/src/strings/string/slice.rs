//! `[]`, `[]=` and `slice!`.

use super::TextOfString;
use crate::protocol::range::range_parts;
use crate::strings::regexp::{Pattern, Regexp};
use boule_text::characters::Text;
use boule_vm::Builtin::{IndexError, RangeError};
use boule_vm::object::RangeParts;
use boule_vm::{Gc, Nilable, Result, Str, Unwind, Value, Vm, method};
use std::ops::Range;

/// `count` of `len` things from `start`, which counts from the end if negative.
pub(super) fn span(start: i64, count: i64, len: usize) -> Option<Range<usize>> {
    let start =
        usize::try_from(if start < 0 { start + len as i64 } else { start }).ok().filter(|&start| start <= len)?;
    Some(start..len.min(start + usize::try_from(count).ok()?))
}

/// The bytes that a Range of offsets selects.
pub(super) fn range_span(vm: &mut Vm, range: RangeParts, string: Str) -> Result<Option<Range<usize>>> {
    let (Nilable::<i64>(begin), Nilable::<i64>(end)) = (vm.convert(range.begin)?, vm.convert(range.end)?);
    let len = string.len();
    let Some(rest) = span(begin.unwrap_or(0), i64::MAX, len) else { return Ok(None) };
    let end = end.map_or(len as i64, |end| {
        (if end < 0 { end + len as i64 } else { end }).saturating_add((!range.exclusive).into())
    });
    Ok(Some(rest.start..end.clamp(rest.start as i64, len as i64) as usize))
}

#[inline]
fn characters(vm: &Vm, string: Str, start: i64, count: i64) -> Option<Range<usize>> {
    let text = Text::reaching(vm, string, start.unsigned_abs().max(count.unsigned_abs()) as usize);
    let start = text.offset_of(start)?;
    Some(start..text.advance(start, usize::try_from(count).ok()?).unwrap_or(string.len()))
}

/// The bytes of the characters that a Range selects, found without counting the rest.
fn characters_in(vm: &mut Vm, string: Str, range: RangeParts) -> Result<Option<Range<usize>>> {
    let (Nilable::<i64>(first), Nilable::<i64>(last)) = (vm.convert(range.begin)?, vm.convert(range.end)?);
    let (first, included) = (first.unwrap_or(0), i64::from(!range.exclusive));
    let text = Text::reaching(vm, string, first.unsigned_abs().max(last.unwrap_or(0).unsigned_abs()) as usize);
    let Some(start) = text.offset_of(first) else { return Ok(None) };
    let end = match last {
        Some(last @ 0..) if first >= 0 => text.advance(start, (last - first).saturating_add(included).max(0) as usize),
        Some(last @ 0..) => text.offset_of(last.saturating_add(included)),
        Some(last) if last + included < 0 => text.offset_of(last + included).or(Some(start)),
        _ => None,
    };
    Ok(Some(start..end.unwrap_or(string.len()).max(start)))
}

/// Why a selector selects nothing.
enum Miss {
    Index(i64),
    Length(i64),
    Range,
    Substring,
    Regexp,
    NoSuchGroup(i64),
    UnmatchedGroup(usize),
}

type Selection = std::result::Result<Range<usize>, Miss>;

fn select_group(vm: &mut Vm, string: Str, regexp: Gc<Regexp>, group: Option<Value>) -> Result<Selection> {
    let Some(found) = Pattern::Regexp(regexp).search_and_record(vm, string, 0)? else { return Ok(Err(Miss::Regexp)) };
    let number = group.map_or(Ok(0), |group| found.group_number(vm, group))?;
    let index = if number < 0 { number + found.group_count() as i64 } else { number };
    if index >= found.group_count() as i64 || number < 0 && index <= 0 {
        return Ok(Err(Miss::NoSuchGroup(number)));
    }
    // Converting the group's number may have shortened the String.
    Ok(found
        .range(index as usize)
        .filter(|range| range.end <= string.len())
        .ok_or(Miss::UnmatchedGroup(index as usize)))
}

/// The bytes that the arguments of `[]` select. A lone index selects the end only for a write.
fn select(vm: &mut Vm, string: Str, selector: Value, second: Option<Value>, writing: bool) -> Result<Selection> {
    if let Some(regexp) = selector.as_record() {
        return select_group(vm, string, regexp, second);
    }
    if let Some(count) = second {
        let (start, count) = (vm.convert(selector)?, vm.convert(count)?);
        return Ok(characters(vm, string, start, count).ok_or(if count < 0 {
            Miss::Length(count)
        } else {
            Miss::Index(start)
        }));
    }
    if let Some(needle) = selector.as_string() {
        let start = super::search::find(vm, string, needle, 0)?;
        return Ok(start.map(|start| start..start + needle.len()).ok_or(Miss::Substring));
    }
    if let Some(range) = range_parts(vm, selector)? {
        return Ok(characters_in(vm, string, range)?.ok_or(Miss::Range));
    }
    let index = vm.convert(selector)?;
    Ok(characters(vm, string, index, 1).filter(|range| writing || !range.is_empty()).ok_or(Miss::Index(index)))
}

#[method(String, "[]", "slice", intrinsic = StringAt, borrows(strings, range))]
fn slice(vm: &mut Vm, string: Str, selector: Value, second: Option<Value>) -> Result<Value> {
    let range = match (selector.as_fixnum(), second.map(Value::as_fixnum)) {
        (Some(index), None) => characters(vm, string, index, 1).filter(|range| !range.is_empty()),
        (Some(start), Some(Some(count))) => characters(vm, string, start, count),
        (_, None) if let Some(needle) = selector.as_string() => {
            let found = super::search::find(vm, string, needle, 0)?;
            return Ok(unless_only_tested(vm, found, |_| needle.duplicate(vm)));
        }
        _ => select(vm, string, selector, second, false)?.ok(),
    };
    Ok(unless_only_tested(vm, range, |range| string.substring(vm, range)))
}

#[inline]
fn unless_only_tested<T>(vm: &Vm, found: Option<T>, text: impl FnOnce(T) -> Str) -> Value {
    if vm.is_result_only_tested() { found.is_some().into() } else { vm.value(found.map(text)) }
}

#[method(String, "slice!", mutates)]
fn cut(vm: &mut Vm, string: Str, selector: Value, second: Option<Value>) -> Result<Option<Str>> {
    let Ok(range) = select(vm, string, selector, second, false)? else { return Ok(None) };
    let part = selector.as_string().map_or_else(|| string.substring(vm, range.clone()), |needle| needle.duplicate(vm));
    splice(vm, string, range, string.substring(vm, 0..0))?;
    Ok(Some(part))
}

fn miss_error(vm: &mut Vm, miss: Miss, selector: Value) -> Result<Unwind> {
    let (class, message) = match miss {
        Miss::Index(index) => (IndexError, format!("index {index} out of string")),
        Miss::Length(count) => (IndexError, format!("negative length {count}")),
        Miss::Range => (RangeError, format!("{} out of range", vm.inspect_text(selector)?)),
        Miss::Substring => (IndexError, "string not matched".into()),
        Miss::Regexp => (IndexError, "regexp not matched".into()),
        Miss::NoSuchGroup(number) => (IndexError, format!("index {number} out of regexp")),
        Miss::UnmatchedGroup(number) => (IndexError, format!("regexp group {number} not matched")),
    };
    Ok(vm.error(class, message))
}

#[method(String, "[]=", mutates)]
fn store(vm: &mut Vm, string: Str, selector: Value, second: Value, third: Option<Value>) -> Result<Value> {
    let value = third.unwrap_or(second);
    let range = match select(vm, string, selector, third.and(Some(second)), true)? {
        Ok(range) => range,
        Err(miss) => {
            if let (Miss::Index(_), Some(replacement)) = (&miss, value.as_string()) {
                string.joint_encoding(vm, replacement)?;
            }
            return Err(miss_error(vm, miss, selector)?);
        }
    };
    let replacement = vm.convert(value)?;
    splice(vm, string, range.start.min(string.len())..range.end.min(string.len()), replacement)?;
    Ok(value)
}

/// Replaces bytes with another String's, reconciling the encodings.
pub(super) fn splice(vm: &Vm, string: Str, range: Range<usize>, replacement: Str) -> Result<Str> {
    string.replace_part(vm, range, replacement).map(|()| string)
}

#[method(String, "chr")]
fn first_character(vm: &Vm, string: Str) -> Str {
    string.substring(vm, characters(vm, string, 0, 1).unwrap_or_default())
}

/// The character at a byte offset, for `each_char`.
#[method(String, "__char_at")]
fn char_at(vm: &Vm, string: Str, offset: i64) -> Option<Str> {
    let offset = usize::try_from(offset).ok().filter(|&offset| offset < string.len())?;
    Some(string.substring(vm, offset..Text::reaching(vm, string, offset).next(offset)))
}

#[method(String, "__snapshot")]
fn snapshot(vm: &Vm, string: Str) -> Str {
    super::snapshot(vm, string)
}
