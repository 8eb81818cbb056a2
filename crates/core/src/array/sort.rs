//! Sorting. It works on a private copy, and tolerates a comparison that raises or contradicts itself.

use super::copy;
use super::search::order_by;
use boule_vm::{Array, Block, NIL, Result, Value, Vm, method};

fn merge_sort(
    items: &mut [usize],
    scratch: &mut Vec<usize>,
    is_after: &mut impl FnMut(usize, usize) -> Result<bool>,
) -> Result<()> {
    let middle = items.len() / 2;
    if middle == 0 {
        return Ok(());
    }
    merge_sort(&mut items[..middle], scratch, is_after)?;
    merge_sort(&mut items[middle..], scratch, is_after)?;
    scratch.clear();
    scratch.extend_from_slice(&items[..middle]);
    let (mut left, mut right) = (0, middle);
    while left < middle {
        let takes_right = right < items.len() && is_after(scratch[left], items[right])?;
        items[left + right - middle] = if takes_right { items[right] } else { scratch[left] };
        *(if takes_right { &mut right } else { &mut left }) += 1;
    }
    Ok(())
}

/// An integer that orders as the value does among those of its kind, if it is a small Integer or a real Float.
fn sort_key(value: Value, floats: bool) -> Option<i64> {
    if floats { value.as_float().filter(|float| !float.is_nan()).map(crate::float::rank) } else { value.as_fixnum() }
}

/// The indices of `keys` in sorted order. Indices, unlike values, stay right across a collection.
fn sorted_indices(vm: &mut Vm, keys: Array, block: Block) -> Result<Vec<usize>> {
    let floats = keys.at(0).as_float().is_some();
    let simple = keys.iter().zip(0..).map(|(key, index)| Some((sort_key(key, floats)?, index)));
    if let Some(mut pairs) = (!block.is_given()).then(|| simple.collect::<Option<Vec<(i64, usize)>>>()).flatten() {
        pairs.sort_unstable();
        return Ok(pairs.into_iter().map(|(_, index)| index).collect());
    }
    let mut indices: Vec<usize> = (0..keys.len()).collect();
    merge_sort(&mut indices, &mut Vec::new(), &mut |left, right| {
        vm.poll()?;
        Ok(order_by(vm, block, keys.at(left as i64), keys.at(right as i64))?.is_gt())
    })?;
    Ok(indices)
}

/// The elements in the order of `keys`, which has one for each.
#[method(Array, "__ordered_by")]
fn ordered_by(vm: &mut Vm, array: Array, keys: Array, block: Block) -> Result<Array> {
    let indices = sorted_indices(vm, keys, block)?;
    let sorted = Array::with_capacity(vm, indices.len())?;
    indices.into_iter().try_for_each(|index| sorted.push(vm, array.get(index).unwrap_or(NIL)))?;
    Ok(sorted)
}

#[method(Array, "sort")]
pub(super) fn sort(vm: &mut Vm, array: Array, block: Block) -> Result<Array> {
    let elements = copy(vm, array);
    if !block.is_given() && elements.iter().all(Value::is_fixnum) {
        elements.as_mut_slice(vm).sort_unstable_by_key(|element| element.bits() as i64);
        return Ok(elements);
    }
    ordered_by(vm, elements, elements, block)
}

#[method(Array, "sort!", mutates)]
fn sort_in_place(vm: &mut Vm, array: Array, block: Block) -> Result<Array> {
    let sorted = sort(vm, array, block)?;
    vm.check_frozen(array.into())?;
    super::edit::replace(vm, array, sorted)
}
