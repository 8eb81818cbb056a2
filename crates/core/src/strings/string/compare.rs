//! Equality, order and hashing.

use super::{Mapping, TextOfString, map_case};
use crate::protocol::order::ordering_of;
use boule_text::characters::Text;
use boule_vm::{NIL, Result, Str, Value, Vm, method, sym};
use std::cmp::Ordering;

#[method(String, "==", "===", intrinsic = StringEqual, borrows(strings))]
fn equal(vm: &mut Vm, string: Str, other: Value) -> Result<bool> {
    match other.as_string() {
        Some(other) => Ok(string.equals(other)),
        None => Ok(vm.responds_to(other, sym!("to_str"), false)? && vm.equal(other, string.into())?),
    }
}

#[method(String, "eql?", borrows(strings, receiver))]
fn eql(_: &Vm, string: Str, other: Value) -> bool {
    other.as_string().is_some_and(|other| string.equals(other))
}

#[method(String, "hash")]
fn hash(vm: &Vm, string: Str) -> Value {
    Value::small(vm.hash_bytes(string.bytes(vm)) as i64 >> 1)
}

#[inline]
pub fn order(vm: &Vm, left: Str, right: Str) -> Ordering {
    let (ours, theirs) = (left.bytes(vm), right.bytes(vm));
    if ours.first() != theirs.first() {
        return ours.first().cmp(&theirs.first());
    }
    let by_bytes = if ours.as_ptr() == theirs.as_ptr() { ours.len().cmp(&theirs.len()) } else { ours.cmp(theirs) };
    by_bytes.then_with(|| {
        if left.encoding() == right.encoding() || left.equals(right) {
            Ordering::Equal
        } else {
            left.encoding().index().cmp(&right.encoding().index())
        }
    })
}

#[method(String, "<=>", borrows(strings))]
fn compare(vm: &mut Vm, string: Str, other: Value) -> Result<Option<Ordering>> {
    match vm.try_to_string(other)? {
        Some(other) => Ok(Some(order(vm, string, other))),
        None => compare_reversed(vm, string.into(), other),
    }
}

/// Answers `value <=> other` by asking `other`, unless that asks back.
#[method(Kernel, "__compare_reversed")]
fn compare_reversed(vm: &mut Vm, value: Value, other: Value) -> Result<Option<Ordering>> {
    let ask_other = |vm: &mut Vm| vm.try_send(other, sym!("<=>"), &[value]);
    let answer =
        vm.guard_recursion(sym!("__compare_reversed"), value, NIL, ask_other)?.flatten().and_then(Value::non_nil);
    answer.map(|answer| ordering_of(vm, answer, other, value).map(Ordering::reverse)).transpose()
}

fn compare_folded(vm: &Vm, left: Str, right: Str) -> Option<Ordering> {
    left.compatible_encoding(right)?;
    let (left, right) = (Text::at_places(vm, left), Text::at_places(vm, right));
    if left.has_plain_ascii() && right.has_plain_ascii() {
        return Some(left.bytes.iter().map(u8::to_ascii_lowercase).cmp(right.bytes.iter().map(u8::to_ascii_lowercase)));
    }
    fn folded(text: Text<'_>) -> impl Iterator<Item = std::result::Result<u8, &[u8]>> {
        text.ranges()
            .map(move |at| text.ascii_at(at.start).map(|byte| byte.to_ascii_lowercase()).ok_or(&text.bytes[at]))
    }
    Some(folded(left).cmp(folded(right)))
}

#[method(String, "casecmp", borrows(strings, receiver))]
fn casecmp(vm: &mut Vm, string: Str, other: Value) -> Result<Option<Ordering>> {
    Ok(vm.try_to_string(other)?.and_then(|other| compare_folded(vm, string, other)))
}

#[method(String, "casecmp?", borrows(strings, receiver))]
fn equal_ignoring_case(vm: &mut Vm, string: Str, other: Value) -> Result<Option<bool>> {
    let Some(other) = vm.try_to_string(other)?.filter(|&other| string.compatible_encoding(other).is_some()) else {
        return Ok(None);
    };
    if string.is_ascii() && other.is_ascii() {
        return Ok(Some(string.bytes(vm).eq_ignore_ascii_case(other.bytes(vm))));
    }
    let fold = |string| map_case(vm, string, Mapping::Lower, &[sym!("fold").into()]);
    Ok(Some(fold(string)?.equals(fold(other)?)))
}
