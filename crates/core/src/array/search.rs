//! Finding elements by `==`, and the least and greatest by `<=>`.

use crate::comparable::{compare, ordering_of};
use boule_vm::{Array, Block, Builtin, NIL, Nilable, Result, Value, Vm, method};
use std::cmp::Ordering;

#[method(Array, "__index")]
fn index(vm: &mut Vm, array: Array, wanted: Value) -> Result<Option<usize>> {
    for (index, element) in array.iter().enumerate() {
        if vm.equal(element, wanted)? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

#[method(Array, "include?")]
fn includes(vm: &mut Vm, array: Array, wanted: Value) -> Result<bool> {
    Ok(index(vm, array, wanted)?.is_some())
}

#[method(Array, "__count")]
fn count(vm: &mut Vm, array: Array, wanted: Value) -> Result<usize> {
    array.iter().map(|element| vm.equal(element, wanted).map(usize::from)).sum()
}

fn find_row(vm: &mut Vm, rows: Array, column: usize, wanted: Value) -> Result<Option<Array>> {
    for row in rows.iter() {
        if let Some(row) = vm.try_to_array(row)?
            && let Some(cell) = row.get(column)
            && vm.equal(cell, wanted)?
        {
            return Ok(Some(row));
        }
    }
    Ok(None)
}

#[method(Array, "assoc")]
fn assoc(vm: &mut Vm, array: Array, key: Value) -> Result<Option<Array>> {
    find_row(vm, array, 0, key)
}

#[method(Array, "rassoc")]
fn rassoc(vm: &mut Vm, array: Array, value: Value) -> Result<Option<Array>> {
    find_row(vm, array, 1, value)
}

/// The order of two elements by the block, or by `<=>` without one.
#[inline]
pub(super) fn order_by(vm: &mut Vm, block: Block, left: Value, right: Value) -> Result<Ordering> {
    if !block.is_given() {
        return compare(vm, left, right);
    }
    let answer = vm.call_block(block, &[left, right])?;
    ordering_of(vm, answer, left, right)
}

/// The element furthest towards `end`, or an Array of the `count` furthest.
#[inline]
fn extreme(vm: &mut Vm, array: Array, count: Option<Nilable<i64>>, block: Block, end: Ordering) -> Result<Value> {
    if let Some(Nilable(Some(count))) = count {
        if count < 0 {
            return Err(vm.error(Builtin::ArgumentError, format!("negative size ({count})")));
        }
        let sorted = super::sort::sort(vm, array, block)?;
        if end.is_gt() {
            sorted.as_mut_slice(vm).reverse();
        }
        sorted.truncate(count as usize);
        return Ok(sorted.into());
    }
    let is_nan = |value: Value| value.as_float().is_some_and(f64::is_nan);
    let mut best = array.get(0).unwrap_or(NIL);
    for element in array.iter().skip(1) {
        let wins = match (best.as_float(), element.as_float()) {
            (Some(so_far), Some(next)) if !block.is_given() => is_nan(best) || next.partial_cmp(&so_far) == Some(end),
            _ if block.is_given() => order_by(vm, block, element, best)? == end,
            _ => compare(vm, best, element)? == end.reverse(),
        };
        best = if wins { element } else { best };
    }
    Ok(best)
}

#[method(Array, "max", intrinsic = ArrayMax)]
fn max(vm: &mut Vm, array: Array, count: Option<Nilable<i64>>, block: Block) -> Result<Value> {
    extreme(vm, array, count, block, Ordering::Greater)
}

#[method(Array, "min", intrinsic = ArrayMin)]
fn min(vm: &mut Vm, array: Array, count: Option<Nilable<i64>>, block: Block) -> Result<Value> {
    extreme(vm, array, count, block, Ordering::Less)
}

#[method(Array, "minmax")]
fn minmax(vm: &mut Vm, array: Array, block: Block) -> Result<[Value; 2]> {
    Ok([min(vm, array, None, block)?, max(vm, array, None, block)?])
}
