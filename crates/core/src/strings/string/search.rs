//! Finding substrings and patterns.

use super::TextOfString;
use super::bytes::check_boundary;
use crate::strings::regexp::{self, Match, Pattern, Regexp};
use boule_text::characters::Text;
use boule_text::regexp::Starts;
use boule_vm::Builtin::TypeError;
use boule_vm::{Block, Gc, Rest, Result, Str, Validity, Value, Vm, method, sym};
use smallvec::SmallVec;
use std::ops::Range;

pub(super) fn find(vm: &Vm, string: Str, needle: Str, from: usize) -> Result<Option<usize>> {
    Ok(can_contain(vm, string, needle)?.then(|| Text::at_places(vm, string).find(needle.bytes(vm), from)).flatten())
}

/// A broken needle is in no String; one of an incompatible encoding is an error.
fn can_contain(vm: &Vm, string: Str, needle: Str) -> Result<bool> {
    string.joint_encoding(vm, needle).map(|_| needle.validity() != Validity::Broken)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Forward,
    Backward,
}

/// Where the pattern next stands. Only a Regexp sets `$~`.
fn locate(
    vm: &mut Vm,
    string: Str,
    pattern: Pattern,
    from: Option<usize>,
    direction: Direction,
) -> Result<Option<Range<usize>>> {
    match (pattern, from) {
        (Pattern::Literal(_), None) => Ok(None),
        (Pattern::Literal(needle), _) if !can_contain(vm, string, needle)? => Ok(None),
        (Pattern::Literal(needle), Some(from)) => {
            let search = if direction == Direction::Forward { Text::find } else { Text::rfind };
            Ok(search(Text::at_places(vm, string), needle.bytes(vm), from).map(|start| start..start + needle.len()))
        }
        (Pattern::Regexp(regexp), from) => {
            let starts = from.map(if direction == Direction::Forward { Starts::AtOrAfter } else { Starts::AtOrBefore });
            let found = starts.map(|starts| Regexp::search(regexp, vm, string, starts)).transpose()?.flatten();
            Match::record(vm, found.as_ref());
            Ok(found.map(|found| found.whole()))
        }
    }
}

fn offset_of(vm: &Vm, string: Str, index: i64) -> Option<usize> {
    Text::reaching(vm, string, index.unsigned_abs() as usize).offset_of(index)
}

fn character_index(
    vm: &mut Vm,
    string: Str,
    pattern: Value,
    from: Option<usize>,
    direction: Direction,
) -> Result<Option<usize>> {
    let pattern = Pattern::coerce(vm, pattern)?;
    let found = locate(vm, string, pattern, from.filter(|&from| from <= string.len()), direction)?;
    Ok(found.map(|range| Text::reaching(vm, string, range.start).index_of(range.start)))
}

#[method(String, "index", borrows(strings, receiver))]
fn index(vm: &mut Vm, string: Str, pattern: Value, start: Option<i64>) -> Result<Option<usize>> {
    let from = offset_of(vm, string, start.unwrap_or(0));
    character_index(vm, string, pattern, from, Direction::Forward)
}

#[method(String, "rindex", borrows(strings, receiver))]
fn rindex(vm: &mut Vm, string: Str, pattern: Value, start: Option<i64>) -> Result<Option<usize>> {
    let from = start.and_then(|start| offset_of(vm, string, start));
    let from = from.or(start.is_none_or(|start| start >= 0).then_some(string.len()));
    character_index(vm, string, pattern, from, Direction::Backward)
}

fn byte_index(vm: &mut Vm, string: Str, pattern: Value, start: i64, direction: Direction) -> Result<Option<usize>> {
    let pattern = Pattern::coerce(vm, pattern)?;
    let from = super::slice::span(start, 0, string.len()).map(|range| range.start);
    from.map(|from| check_boundary(vm, string, from)).transpose()?;
    Ok(locate(vm, string, pattern, from, direction)?.map(|range| range.start))
}

#[method(String, "byteindex", borrows(strings, receiver))]
fn byteindex(vm: &mut Vm, string: Str, pattern: Value, start: Option<i64>) -> Result<Option<usize>> {
    byte_index(vm, string, pattern, start.unwrap_or(0), Direction::Forward)
}

#[method(String, "byterindex", borrows(strings, receiver))]
fn byterindex(vm: &mut Vm, string: Str, pattern: Value, start: Option<i64>) -> Result<Option<usize>> {
    byte_index(vm, string, pattern, start.unwrap_or(i64::MAX).min(string.len() as i64), Direction::Backward)
}

#[method(String, "include?", borrows(strings, receiver))]
fn includes(vm: &Vm, string: Str, needle: Str) -> Result<bool> {
    Ok(find(vm, string, needle, 0)?.is_some())
}

#[method(String, "start_with?", borrows(strings, receiver))]
pub fn starts_with(vm: &mut Vm, string: Str, prefixes: Rest<'_>) -> Result<bool> {
    for &prefix in prefixes.iter() {
        let starts = match Pattern::coerce(vm, prefix)? {
            Pattern::Literal(prefix) => {
                string.joint_encoding(vm, prefix)?;
                Text::at_places(vm, string).starts_with(prefix.bytes(vm))
            }
            regexp => locate(vm, string, regexp, Some(0), Direction::Backward)?.is_some(),
        };
        if starts {
            return Ok(true);
        }
    }
    Ok(false)
}

#[method(String, "end_with?", borrows(strings, receiver))]
pub fn ends_with(vm: &mut Vm, string: Str, suffixes: Rest<'_>) -> Result<bool> {
    for &suffix in suffixes.iter() {
        let suffix = vm.convert(suffix)?;
        string.joint_encoding(vm, suffix)?;
        if Text::at_places(vm, string).ends_with(suffix.bytes(vm)) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn partition_at(vm: &mut Vm, string: Str, pattern: Pattern, direction: Direction) -> Result<[Str; 3]> {
    let found =
        locate(vm, string, pattern, Some(if direction == Direction::Forward { 0 } else { string.len() }), direction)?;
    let (len, otherwise) = (string.len(), if direction == Direction::Forward { string.len() } else { 0 });
    let range = found.clone().unwrap_or(otherwise..otherwise);
    let middle = match (pattern, found) {
        (Pattern::Literal(separator), Some(_)) => separator,
        _ => string.substring(vm, range.clone()),
    };
    Ok([string.substring(vm, 0..range.start), middle, string.substring(vm, range.end..len)])
}

#[method(String, "partition")]
fn partition(vm: &mut Vm, string: Str, pattern: Pattern) -> Result<[Str; 3]> {
    partition_at(vm, string, pattern, Direction::Forward)
}

#[method(String, "rpartition")]
fn rpartition(vm: &mut Vm, string: Str, pattern: Pattern) -> Result<[Str; 3]> {
    partition_at(vm, string, pattern, Direction::Backward)
}

#[method(String, "=~")]
fn match_index(vm: &mut Vm, string: Str, pattern: Value) -> Result<Value> {
    if pattern.as_string().is_some() {
        return Err(vm.error(TypeError, "type mismatch: String given"));
    }
    let Some(regexp) = pattern.as_record() else { return vm.send(pattern, sym!("=~"), &[string.into()]) };
    let index = regexp::index_in(vm, regexp, string)?;
    Ok(vm.value(index))
}

fn to_regexp(vm: &mut Vm, pattern: Value) -> Result<Gc<Regexp>> {
    match vm.convert(pattern)? {
        Pattern::Regexp(regexp) => Ok(regexp),
        Pattern::Literal(source) => Regexp::new(vm, source, 0),
    }
}

#[method(String, "match")]
fn match_data(vm: &mut Vm, string: Str, arguments: Rest<'_>, block: Block) -> Result<Value> {
    vm.check_arity(arguments.len().min(1), 1, 2)?;
    let (regexp, mut arguments) = (to_regexp(vm, arguments[0])?, SmallVec::<[Value; 2]>::from_slice(&arguments));
    arguments[0] = string.into();
    let found = vm.send(regexp.into(), sym!("match"), &arguments)?;
    if block.is_given() && !found.is_nil() { vm.call_block(block, &[found]) } else { Ok(found) }
}

#[method(String, "match?")]
fn matches(vm: &mut Vm, string: Str, pattern: Value, start: Option<i64>) -> Result<bool> {
    Regexp::is_match(to_regexp(vm, pattern)?, vm, string, start.unwrap_or(0))
}
