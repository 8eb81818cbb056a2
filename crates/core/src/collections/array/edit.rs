//! Changing an Array in place.

use super::index::{Selection, available, from_front, index_too_small, part, replace_span, select, span_or_error};
use super::working_copy;
use crate::protocol::range::range_parts;
use boule_vm::{Array, Block, Builtin, NIL, Nilable, Rest, Result, Value, Vm, method};

#[method(Array, "<<", "__push", mutates, intrinsic = ArrayPush)]
fn append(vm: &Vm, array: Array, value: Value) -> Result<Array> {
    array.push(vm, value).map(|()| array)
}

#[method(Array, "push", "append", mutates, intrinsic = ArrayPush)]
fn push(vm: &Vm, array: Array, values: Rest<'_>) -> Result<Array> {
    values.iter().try_for_each(|&value| array.push(vm, value)).map(|()| array)
}

#[method(Array, "pop", mutates)]
fn pop(vm: &Vm, array: Array, count: Option<i64>) -> Result<Option<Value>> {
    let Some(count) = count else { return Ok(array.pop()) };
    let kept = array.len() - available(vm, array, count)?;
    let removed = part(vm, array, kept..array.len());
    array.truncate(kept);
    Ok(Some(removed.into()))
}

#[method(Array, "shift", mutates)]
fn shift(vm: &Vm, array: Array, count: Option<i64>) -> Result<Value> {
    let taken = count.map_or(Ok(1), |count| available(vm, array, count))?;
    let removed = if count.is_some() { part(vm, array, 0..taken).into() } else { array.at(0) };
    array.drop_front(taken);
    Ok(removed)
}

#[method(Array, "unshift", "prepend", mutates)]
fn unshift(vm: &Vm, array: Array, values: Rest<'_>) -> Result<Array> {
    array.prepend(vm, &values).map(|()| array)
}

#[method(Array, "insert", mutates)]
fn insert(vm: &Vm, array: Array, index: i64, values: Rest<'_>) -> Result<Array> {
    if !values.is_empty() {
        let start = if index < 0 { index + array.len() as i64 + 1 } else { index };
        let start = usize::try_from(start).map_err(|_| index_too_small(vm, index, array.len() + 1))?;
        replace_span(vm, array, start, 0, &values)?;
    }
    Ok(array)
}

#[method(Array, "concat", mutates)]
fn concat(vm: &mut Vm, array: Array, others: Rest<'_>) -> Result<Array> {
    // With several arguments, one of them may be the receiver, which counts as it was.
    let target = if others.len() == 1 { array } else { Array::new(vm) };
    for &other in others.iter() {
        let other: Array = vm.convert(other)?;
        target.extend(vm, other.as_slice(vm))?;
    }
    if target != array {
        array.extend(vm, target.as_slice(vm))?;
    }
    Ok(array)
}

#[method(Array, "replace", "__replace", mutates)]
#[method(Array, "initialize_copy", private, mutates)]
pub(super) fn replace(vm: &Vm, array: Array, source: Array) -> Result<Array> {
    array.replace(vm, source).map(|()| array)
}

#[method(Array, "clear", "__clear", mutates)]
fn clear(_: &Vm, array: Array) -> Array {
    array.clear();
    array
}

/// Removes what lies between two indices, as far as the Array reaches.
#[method(Array, "__close_gap", mutates)]
fn close_gap(vm: &Vm, array: Array, start: i64, end: i64) -> Result<()> {
    let end = array.len().min(end as usize);
    array.splice(vm, end.min(start as usize)..end, &[])
}

#[method(Array, "delete_at")]
fn delete_at(vm: &Vm, array: Array, index: i64) -> Result<Value> {
    let Some(index) = from_front(array, index).filter(|&index| index < array.len()) else { return Ok(NIL) };
    vm.check_frozen(array.into())?;
    let removed = array.at(index as i64);
    array.splice(vm, index..index + 1, &[]).map(|()| removed)
}

#[method(Array, "slice!", mutates)]
fn cut(vm: &mut Vm, array: Array, index: Value, count: Option<Value>) -> Result<Value> {
    let range = match select(vm, array, index, count)? {
        Selection::Element(index) => return delete_at(vm, array, index),
        Selection::Span(None) => return Ok(NIL),
        Selection::Span(Some(range)) => range,
    };
    // Sharing would make the next change to either copy all of it.
    let removed = Array::try_from_slice(vm, &array.as_slice(vm)[range.clone()])?;
    array.splice(vm, range, &[])?;
    Ok(removed.into())
}

#[method(Array, "delete")]
fn delete(vm: &mut Vm, array: Array, unwanted: Value, block: Block) -> Result<Value> {
    let (mut removed, mut kept) = (None, 0);
    for element in array.iter() {
        if vm.equal(element, unwanted)? {
            vm.check_frozen(array.into())?;
            removed = Some(element);
            continue;
        }
        if removed.is_some() {
            array.set(vm, kept, element)?;
        }
        kept += 1;
    }
    array.truncate(kept);
    if removed.is_none() && block.is_given() { vm.call_block(block, &[unwanted]) } else { Ok(removed.unwrap_or(NIL)) }
}

#[method(Array, "compact!", mutates)]
fn compact_in_place(vm: &Vm, array: Array) -> Result<Option<Array>> {
    let Some(first) = array.iter().position(Value::is_nil) else { return Ok(None) };
    let (elements, mut kept) = (array.edit(vm, first..array.len())?, 0);
    for index in 0..elements.len() {
        elements[kept] = elements[index];
        kept += usize::from(elements[index] != NIL);
    }
    array.truncate(first + kept);
    Ok(Some(array))
}

#[method(Array, "compact")]
fn compact(vm: &Vm, array: Array) -> Result<Array> {
    let result = working_copy(vm, array)?;
    compact_in_place(vm, result).map(|_| result)
}

#[method(Array, "fill", mutates)]
fn fill(vm: &mut Vm, array: Array, arguments: Rest<'_>, block: Block) -> Result<Array> {
    let fillers = usize::from(!block.is_given());
    vm.check_arity(arguments.len(), fillers, fillers + 2)?;
    let (start, count) = (arguments.get(fillers).copied().unwrap_or(NIL), arguments.get(fillers + 1).copied());
    let (start, count) = match if count.is_none() { range_parts(vm, start)? } else { None } {
        Some(range) => span_or_error(vm, start, range, array.len())?,
        None => {
            let (Nilable(start), Nilable::<i64>(count)) = (vm.convert(start)?, vm.convert(count.unwrap_or(NIL))?);
            let start = from_front(array, start.unwrap_or(0)).unwrap_or(0);
            match count.map_or(array.len().checked_sub(start), |count| count.try_into().ok()) {
                Some(count) => (start, count),
                None => return Ok(array),
            }
        }
    };
    let end = start.saturating_add(count);
    if end > Array::MAX_LEN {
        return Err(vm.error(Builtin::ArgumentError, "argument too big"));
    }
    array.resize(vm, end.max(array.len()))?;
    if !block.is_given() {
        array.edit(vm, start..end)?.fill(arguments[0]);
        return Ok(array);
    }
    for index in start..end {
        vm.poll()?;
        let value = vm.call_block(block, &[Value::small(index as i64)])?;
        if index >= array.len() {
            break;
        }
        vm.check_frozen(array.into())?;
        array.set(vm, index, value)?;
    }
    Ok(array)
}

#[method(Array, "reverse!", mutates)]
fn reverse_in_place(vm: &Vm, array: Array) -> Result<Array> {
    array.edit(vm, 0..array.len())?.reverse();
    Ok(array)
}

#[method(Array, "reverse")]
fn reverse(vm: &Vm, array: Array) -> Result<Array> {
    reverse_in_place(vm, working_copy(vm, array)?)
}

#[method(Array, "rotate!", mutates)]
fn rotate_in_place(vm: &Vm, array: Array, count: Option<i64>) -> Result<Array> {
    if let Some(count @ 1..) = count.unwrap_or(1).checked_rem_euclid(array.len() as i64) {
        array.edit(vm, 0..array.len())?.rotate_left(count as usize);
    }
    Ok(array)
}

#[method(Array, "rotate")]
fn rotate(vm: &Vm, array: Array, count: Option<i64>) -> Result<Array> {
    rotate_in_place(vm, working_copy(vm, array)?, count)
}
