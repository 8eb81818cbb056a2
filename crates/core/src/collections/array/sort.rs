//! Sorting, apart from `sort` with a block, which is in `sort.rb`. It works on a private copy, and tolerates a comparison that raises or contradicts itself.

use super::search::order_by;
use super::working_copy;
use crate::comparable::Comparer;
use crate::numbers::float;
use crate::strings::string;
use boule_vm::{Array, Block, Builtin, NIL, Result, Str, Value, Vm, method};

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
    if floats { value.as_float().filter(|float| !float.is_nan()).map(float::rank) } else { value.as_fixnum() }
}

/// The indices of `keys` in sorted order. Indices, unlike values, stay right across a collection.
fn sorted_indices(vm: &mut Vm, keys: Array, block: Block) -> Result<Vec<usize>> {
    vm.check_native_room(5 * size_of::<usize>() * keys.len())?;
    let (floats, mut comparer) = (keys.at(0).as_float().is_some(), Comparer::default());
    let is_native = !block.is_given() && comparer.is_native_for(vm, keys.at(0));
    let simple = keys.iter().zip(0..).map(|(key, index)| Some((sort_key(key, floats)?, index)));
    if let Some(mut pairs) = is_native.then(|| simple.collect::<Option<Vec<(i64, usize)>>>()).flatten() {
        pairs.sort_unstable();
        return Ok(pairs.into_iter().map(|(_, index)| index).collect());
    }
    let mut indices: Vec<usize> = (0..keys.len()).collect();
    // Within one encoding the order is total, as Rust's sort requires.
    let encoding = keys.at(0).as_string().map(Str::encoding);
    if is_native
        && keys.iter().all(|key| key.is_exactly(Builtin::String) && key.as_string().map(Str::encoding) == encoding)
    {
        let texts: Vec<Str> = keys.iter().filter_map(Value::as_string).collect();
        indices.sort_by(|&left, &right| string::order(vm, texts[left], texts[right]));
        return Ok(indices);
    }
    merge_sort(&mut indices, &mut Vec::new(), &mut |left, right| {
        let [left, right] = [left, right].map(|index| keys.at(index as i64));
        Ok(order_by(vm, &mut comparer, block, left, right)?.is_gt())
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

#[method(Array, "__sort")]
pub(super) fn sort(vm: &mut Vm, array: Array, block: Block) -> Result<Array> {
    let elements = working_copy(vm, array)?;
    if !block.is_given() && elements.iter().all(Value::is_fixnum) && Comparer::default().is_native_for(vm, 0.into()) {
        elements.edit(vm, 0..elements.len())?.sort_unstable_by_key(|element| element.bits() as i64);
        return Ok(elements);
    }
    ordered_by(vm, elements, elements, block)
}
