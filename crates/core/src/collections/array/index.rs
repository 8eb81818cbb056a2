//! Reading and writing an Array by index, length and range.

use crate::collections::hash;
use crate::protocol::range::range_parts;
use boule_vm::object::RangeParts;
use boule_vm::{
    Arguments, Array, Block, Builtin, NIL, Nilable, Rest, Result, Unwind, Value, Vm, known_class, method, sym,
};
use std::ops::Range;

/// A range's first index and its count in a sequence of `len`, or `None` if it starts before the first.
/// Either may reach past the end.
#[inline]
pub fn span_of_range(vm: &mut Vm, range: RangeParts, len: usize) -> Result<Option<(usize, usize)>> {
    let (Nilable::<i64>(first), Nilable::<i64>(last)) = (vm.convert(range.begin)?, vm.convert(range.end)?);
    let from_end = |index: i64| if index < 0 { index + len as i64 } else { index };
    let first = from_end(first.unwrap_or(0));
    let end = last.map_or(len as i64, |last| from_end(last).saturating_add(i64::from(!range.exclusive)));
    Ok((first >= 0).then(|| (first as usize, end.saturating_sub(first).max(0) as usize)))
}

pub(super) fn span_or_error(vm: &mut Vm, range: Value, parts: RangeParts, len: usize) -> Result<(usize, usize)> {
    if let Some(span) = span_of_range(vm, parts, len)? {
        return Ok(span);
    }
    let message = format!("{} out of range", vm.inspect_text(range)?);
    Err(vm.error(Builtin::RangeError, message))
}

/// The index counted from the front, unless it lies before it.
#[inline]
pub(super) fn from_front(array: Array, index: i64) -> Option<usize> {
    usize::try_from(if index < 0 { index + array.len() as i64 } else { index }).ok()
}

/// The elements that `array[start, count]` covers, or `None` if that is nil.
#[inline]
pub(super) fn existing(array: Array, start: usize, count: usize) -> Option<Range<usize>> {
    Some(start..start + count.min(array.len().checked_sub(start)?))
}

/// What the arguments of `slice` select.
pub(super) enum Selection {
    Element(i64),
    /// `None` if the slice is nil.
    Span(Option<Range<usize>>),
}

#[inline]
pub(super) fn select(vm: &mut Vm, array: Array, index: Value, count: Option<Value>) -> Result<Selection> {
    let span = match count {
        Some(count) => {
            let (start, count): (i64, i64) = (vm.convert(index)?, vm.convert(count)?);
            from_front(array, start).zip(usize::try_from(count).ok())
        }
        None => match range_parts(vm, index)? {
            Some(range) => span_of_range(vm, range, array.len())?,
            None => return vm.convert(index).map(Selection::Element),
        },
    };
    Ok(Selection::Span(span.and_then(|(start, count)| existing(array, start, count))))
}

#[inline]
pub(super) fn part(vm: &Vm, array: Array, range: Range<usize>) -> Array {
    array.slice(vm, range)
}

pub(super) fn index_too_small(vm: &Vm, index: i64, minimum: usize) -> Unwind {
    vm.error(Builtin::IndexError, format!("index {index} too small for array; minimum: {}", -(minimum as i64)))
}

#[method(Array, "[]", "slice", intrinsic = ArrayAt, borrows(range))]
fn slice(vm: &mut Vm, array: Array, index: Value, count: Option<Value>) -> Result<Value> {
    if count.is_none() {
        if let Some(index) = index.as_fixnum() {
            return Ok(array.at(index));
        }
        if !index.is_exactly(Builtin::Range) && vm.is_a(index, vm.class(known_class!(Enumerator::ArithmeticSequence))) {
            return vm.send(index, sym!("__slice_of"), &[array.into()]);
        }
    }
    Ok(match select(vm, array, index, count)? {
        Selection::Element(index) => array.at(index),
        Selection::Span(span) => span.map_or(NIL, |range| part(vm, array, range).into()),
    })
}

#[method(Array, "at", "__at", intrinsic = ArrayAt)]
fn at(_: &Vm, array: Array, index: i64) -> Value {
    array.at(index)
}

/// Replaces `count` elements from `start`, padding with nil up to it.
pub(super) fn replace_span(vm: &Vm, array: Array, start: usize, count: usize, values: &[Value]) -> Result<()> {
    if start > array.len() {
        if start > Array::MAX_LEN - values.len() {
            return Err(vm.error(Builtin::IndexError, format!("index {} too big", start + values.len())));
        }
        array.resize(vm, start)?;
    }
    array.splice(vm, start..array.len().min(start.saturating_add(count)), values)
}

#[method(Array, "[]=", "__store", mutates, intrinsic = ArrayStore)]
fn store(vm: &mut Vm, array: Array, index: Value, second: Value, third: Option<Value>) -> Result<Value> {
    let from_front = |vm: &Vm, index| from_front(array, index).ok_or_else(|| index_too_small(vm, index, array.len()));
    let range = if third.is_none() { range_parts(vm, index)? } else { None };
    let (start, count) = match (third, range) {
        (None, Some(range)) => span_or_error(vm, index, range, array.len())?,
        (None, None) => {
            let index = vm.convert(index)?;
            return match from_front(vm, index)? {
                index @ Array::MAX_LEN.. => Err(vm.error(Builtin::IndexError, format!("index {index} too big"))),
                index => array.set(vm, index, second).map(|()| second),
            };
        }
        (Some(_), _) => match (vm.convert(index)?, vm.convert::<i64>(second)?) {
            (_, count @ ..0) => return Err(vm.error(Builtin::IndexError, format!("negative length ({count})"))),
            (start, count) => (from_front(vm, start)?, count as usize),
        },
    };
    let value = third.unwrap_or(second);
    match vm.try_to_array(value)? {
        Some(values) => replace_span(vm, array, start, count, values.as_slice(vm))?,
        None => replace_span(vm, array, start, count, &[value])?,
    }
    Ok(value)
}

#[method(Array, "fetch")]
fn fetch(vm: &mut Vm, array: Array, index: Value, default: Option<Value>, block: Block) -> Result<Value> {
    if default.is_some() && block.is_given() {
        vm.warn("block supersedes default value argument")?;
    }
    let position = vm.convert(index)?;
    match from_front(array, position).and_then(|position| array.get(position)) {
        Some(element) => Ok(element),
        None if block.is_given() => vm.call_block(block, &[index]),
        None => default.ok_or_else(|| {
            let len = array.len() as i64;
            vm.error(Builtin::IndexError, format!("index {position} outside of array bounds: {}...{len}", -len))
        }),
    }
}

#[method(Array, "fetch_values")]
fn fetch_values(vm: &mut Vm, array: Array, indices: Rest<'_>, block: Block) -> Result<Array> {
    let values = Array::with_capacity(vm, indices.len())?;
    for &index in indices.iter() {
        let value = vm.send_with(array.into(), sym!("fetch"), Arguments::positional(&[index]), block)?;
        values.push(vm, value)?;
    }
    Ok(values)
}

#[method(Array, "values_at")]
fn values_at(vm: &mut Vm, array: Array, indices: Rest<'_>) -> Result<Array> {
    let values = Array::with_capacity(vm, indices.len())?;
    for &index in indices.iter() {
        let Some(range) = range_parts(vm, index)? else {
            let index = vm.convert(index)?;
            values.push(vm, array.at(index))?;
            continue;
        };
        let (start, count) = span_or_error(vm, index, range, array.len())?;
        let end = values.len().saturating_add(count);
        values.extend(vm, &array.as_slice(vm)[existing(array, start, count).unwrap_or(0..0)])?;
        values.resize(vm, end)?;
    }
    Ok(values)
}

/// Goes on digging from `value`.
#[method(Kernel, "__dig_on")]
fn dig_on(vm: &mut Vm, _: Value, value: Value, keys: Rest<'_>) -> Result<Value> {
    if value.is_nil() || keys.is_empty() {
        return Ok(value);
    }
    let found = vm.try_send(value, sym!("dig"), &keys)?;
    found.ok_or_else(|| vm.error(Builtin::TypeError, format!("{} does not have #dig method", vm.class_name_of(value))))
}

#[method(Array, "dig")]
fn dig(vm: &mut Vm, array: Array, index: i64, keys: Rest<'_>) -> Result<Value> {
    dig_on(vm, NIL, array.at(index), keys)
}

#[method(Hash, "dig")]
fn dig_hash(vm: &mut Vm, hash: boule_vm::Hash, key: Value, keys: Rest<'_>) -> Result<Value> {
    let value = hash::at(vm, hash, key)?;
    dig_on(vm, NIL, value, keys)
}

/// How many elements `first(count)` and its like take.
pub(super) fn available(vm: &Vm, array: Array, count: i64) -> Result<usize> {
    super::checked_length(vm, count.min(array.len() as i64))
}

#[method(Array, "first", intrinsic = ArrayFirst)]
fn first(vm: &Vm, array: Array, count: Option<i64>) -> Result<Value> {
    count.map_or(Ok(array.at(0)), |count| Ok(part(vm, array, 0..available(vm, array, count)?).into()))
}

#[method(Array, "last", intrinsic = ArrayLast)]
fn last(vm: &Vm, array: Array, count: Option<i64>) -> Result<Value> {
    let len = array.len();
    count.map_or(Ok(array.at(-1)), |count| Ok(part(vm, array, len - available(vm, array, count)?..len).into()))
}

#[method(Array, "take", "__take")]
fn take(vm: &Vm, array: Array, count: i64) -> Result<Array> {
    if count < 0 {
        return Err(vm.error(Builtin::ArgumentError, "attempt to take negative size"));
    }
    Ok(part(vm, array, 0..available(vm, array, count)?))
}

#[method(Array, "drop", "__drop")]
fn drop(vm: &Vm, array: Array, count: i64) -> Result<Array> {
    if count < 0 {
        return Err(vm.error(Builtin::ArgumentError, "attempt to drop negative size"));
    }
    Ok(part(vm, array, available(vm, array, count)?..array.len()))
}
