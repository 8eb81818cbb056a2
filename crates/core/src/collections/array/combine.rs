//! Making one Array out of several: concatenating, repeating, flattening, zipping and multiplying.

use super::edit::replace;
use boule_vm::{Array, Block, Builtin, NIL, Nilable, Rest, Result, Value, Vm, method, sym};

#[method(Array, "+")]
fn plus(vm: &Vm, array: Array, other: Array) -> Result<Array> {
    let sum = Array::with_capacity(vm, array.len() + other.len())?;
    sum.extend(vm, array.as_slice(vm))?;
    sum.extend(vm, other.as_slice(vm))?;
    Ok(sum)
}

#[method(Array, "*", borrows(strings))]
fn repeat(vm: &mut Vm, array: Array, count: Value) -> Result<Value> {
    if !count.is_fixnum()
        && let Some(separator) = vm.try_to_string(count)?
    {
        return super::text::join(vm, array, Some(separator.into())).map(Value::from);
    }
    let count = vm.convert::<i64>(count)?;
    let count = usize::try_from(count).map_err(|_| vm.error(Builtin::ArgumentError, "negative argument"))?;
    let len = count.checked_mul(array.len()).filter(|&len| len <= Array::MAX_LEN);
    let len = len.ok_or_else(|| vm.error(Builtin::ArgumentError, "argument too big"))?;
    let result = Array::with_capacity(vm, len)?;
    result.resize(vm, len)?;
    let repeated = array.as_slice(vm).iter().cycle();
    result.edit(vm, 0..len)?.iter_mut().zip(repeated).for_each(|(slot, &element)| *slot = element);
    Ok(result.into())
}

/// The flattened elements, and whether any was an Array. It keeps its own stack, so depth is no limit.
fn flattened(vm: &mut Vm, array: Array, depth: Option<Nilable<i64>>) -> Result<(Array, bool)> {
    let depth = depth.and_then(|depth| usize::try_from(depth.0?).ok());
    if depth == Some(0) {
        return Ok((super::copy(vm, array), false));
    }
    let (result, parents) = (Array::with_capacity(vm, array.len())?, Array::new(vm));
    let (mut current, mut index, mut resume_at, mut changed) = (array, 0, Vec::new(), false);
    loop {
        let Some(element) = current.get(index) else {
            let Some(parent) = parents.pop().and_then(Value::as_array) else { return Ok((result, changed)) };
            (current, index) = (parent, resume_at.pop().unwrap_or_default());
            continue;
        };
        index += 1;
        let is_leaf = element.is_fixnum() || depth.is_some_and(|depth| parents.len() >= depth);
        let Some(inner) = (if is_leaf { None } else { vm.try_to_array(element)? }) else {
            result.push(vm, element)?;
            continue;
        };
        parents.push(vm, current.into())?;
        resume_at.push(index);
        // A cycle is descended for ever, so looking for it at ever rarer depths still finds it.
        if depth.is_none() && parents.len().is_power_of_two() && parents.as_slice(vm).contains(&inner.into()) {
            return Err(vm.error(Builtin::ArgumentError, "tried to flatten recursive array"));
        }
        (current, index, changed) = (inner, 0, true);
        // Only depth can make it take much longer than the Arrays took to build.
        if parents.len() > 1 { vm.poll() } else { vm.poll_collector() }?;
    }
}

#[method(Array, "flatten")]
fn flatten(vm: &mut Vm, array: Array, depth: Option<Nilable<i64>>) -> Result<Array> {
    Ok(flattened(vm, array, depth)?.0)
}

#[method(Array, "flatten!", mutates)]
fn flatten_in_place(vm: &mut Vm, array: Array, depth: Option<Nilable<i64>>) -> Result<Option<Array>> {
    let (result, changed) = flattened(vm, array, depth)?;
    changed.then(|| replace(vm, array, result)).transpose()
}

/// Each value converted to an Array, in an Array that keeps them alive.
pub(super) fn all_arrays(vm: &mut Vm, values: impl Iterator<Item = Value>) -> Result<Array> {
    let arrays = Array::new(vm);
    for value in values {
        let array: Array = vm.convert(value)?;
        arrays.push(vm, array.into())?;
    }
    Ok(arrays)
}

pub(super) fn each_array(arrays: Array) -> impl Iterator<Item = Array> {
    arrays.iter().filter_map(Value::as_array)
}

/// One element from each of `arrays`, at the index that `pick` gives for its place among them.
fn across(vm: &Vm, arrays: Array, pick: impl Fn(usize) -> usize) -> Result<Value> {
    let row = Array::with_capacity(vm, arrays.len())?;
    each_array(arrays)
        .enumerate()
        .try_for_each(|(place, array)| row.push(vm, array.get(pick(place)).unwrap_or(NIL)))?;
    Ok(row.into())
}

fn deliver(vm: &mut Vm, row: Value, rows: Array, block: Block) -> Result<()> {
    if block.is_given() { vm.call_block(block, &[row]).map(drop) } else { rows.push(vm, row) }?;
    vm.poll()
}

#[method(Array, "zip")]
fn zip(vm: &mut Vm, array: Array, others: Rest<'_>, block: Block) -> Result<Option<Array>> {
    let columns = Array::from_slice(vm, &[array.into()]);
    for &other in others.iter() {
        let column = match vm.try_to_array(other)? {
            Some(column) => column.into(),
            None => vm.send(array.into(), sym!("__zip_column"), &[other])?,
        };
        columns.push(vm, column)?;
    }
    let rows = Array::with_capacity(vm, if block.is_given() { 0 } else { array.len() })?;
    let lambda = block.as_value().and_then(Value::as_proc).filter(|closure| closure.is_lambda());
    let spreads = lambda.map_or(Ok(0), |lambda| lambda.arity(vm))? > 1;
    for (index, _) in array.iter().enumerate() {
        let row = across(vm, columns, |_| index)?;
        match row.as_array().filter(|_| spreads) {
            Some(values) => vm.call_block(block, &Vec::from_iter(values.iter())).and_then(|_| vm.poll())?,
            None => deliver(vm, row, rows, block)?,
        }
    }
    Ok((!block.is_given()).then_some(rows))
}

#[method(Array, "transpose")]
fn transpose(vm: &mut Vm, array: Array) -> Result<Array> {
    let rows = all_arrays(vm, array.iter())?;
    let width = each_array(rows).next().map_or(0, Array::len);
    if let Some(uneven) = each_array(rows).find(|row| row.len() != width) {
        return Err(vm.error(Builtin::IndexError, format!("element size differs ({} should be {width})", uneven.len())));
    }
    let columns = Array::with_capacity(vm, width)?;
    for index in 0..width {
        columns.push(vm, across(vm, rows, |_| index)?)?;
        vm.poll_collector()?;
    }
    Ok(columns)
}

#[method(Array, "product")]
fn product(vm: &mut Vm, array: Array, others: Rest<'_>, block: Block) -> Result<Array> {
    let factors = all_arrays(vm, [array.into()].into_iter().chain(others.iter().copied()))?;
    for (place, factor) in each_array(factors).enumerate() {
        factors.set(vm, place, super::copy(vm, factor).into())?;
    }
    let sizes: Vec<usize> = each_array(factors).map(Array::len).collect();
    let mut has_more = !sizes.contains(&0);
    let rows = match sizes.iter().try_fold(1i64, |count, &size| count.checked_mul(size as i64)) {
        _ if block.is_given() || !has_more => Array::new(vm),
        Some(count) => Array::with_capacity(vm, count as usize)?,
        None => return Err(vm.error(Builtin::RangeError, "too big to product")),
    };
    let mut picks = vec![0; sizes.len()];
    while has_more {
        deliver(vm, across(vm, factors, |place| picks[place])?, rows, block)?;
        has_more = picks.iter_mut().zip(&sizes).rev().any(|(pick, &size)| {
            *pick = (*pick + 1) % size;
            *pick != 0
        });
    }
    Ok(if block.is_given() { array } else { rows })
}
