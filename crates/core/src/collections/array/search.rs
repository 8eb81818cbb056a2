//! Finding elements by `==`, and the least and greatest by `<=>`.

use crate::comparable::Comparer;
use crate::protocol::caller::poll_between;
use crate::protocol::order::ordering_of;
use boule_vm::backtrace::Backtrace;
use boule_vm::class::Intrinsic;
use boule_vm::{Array, Block, Builtin, NIL, Nilable, Result, Value, Vm, method, sym};
use std::cmp::Ordering;

#[method(Array, "__index")]
fn index(vm: &mut Vm, array: Array, wanted: Value) -> Result<Option<usize>> {
    let elements = array.as_slice(vm);
    // The leading elements that are of the wanted one's kind are compared without a call.
    let passed = match wanted.as_string() {
        Some(text)
            if wanted.is_exactly(Builtin::String)
                && vm.find_method(wanted, sym!("==")).intrinsic() == Intrinsic::StringEqual =>
        {
            let is_other = |element: &Value| element.as_string().is_some_and(|own| !own.equals(text));
            elements.iter().take_while(|element| element.is_exactly(Builtin::String) && is_other(element)).count()
        }
        _ if wanted.is_fixnum() => {
            elements.iter().take_while(|&&element| element.is_fixnum() && element != wanted).count()
        }
        _ if wanted.is_symbol() => {
            elements.iter().take_while(|&&element| element.is_symbol() && element != wanted).count()
        }
        _ => 0,
    };
    for (index, element) in (passed..).map_while(|index| Some((index, array.get(index)?))) {
        if vm.equal(element, wanted)? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

#[method(Array, "__rindex")]
fn last_index(vm: &mut Vm, array: Array, wanted: Value) -> Result<Option<usize>> {
    let mut end = array.len();
    while let Some(index) = end.min(array.len()).checked_sub(1) {
        if vm.equal(array.at(index as i64), wanted)? {
            return Ok(Some(index));
        }
        end = index;
    }
    Ok(None)
}

/// How many elements are truthy (or, unless `wanted`, are not), looking no further than `enough`.
#[method(Array, "__count_truthy")]
fn count_truthy(_: &Vm, array: Array, wanted: bool, enough: i64) -> usize {
    array.iter().filter(|element| element.is_truthy() == wanted).take(enough as usize).count()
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
pub(super) fn order_by(
    vm: &mut Vm,
    comparer: &mut Comparer,
    block: Block,
    left: Value,
    right: Value,
) -> Result<Ordering> {
    poll_between(vm, block)?;
    if !block.is_given() {
        return comparer.compare(vm, left, right);
    }
    let answer = vm.call_block(block, &[left, right])?;
    ordering_of(vm, answer, left, right)
}

/// The `count` elements furthest towards `end`, the furthest first. Candidates are sorted and thinned out whenever
/// there are a few times too many, and after that most elements take one comparison.
fn extremes(vm: &mut Vm, array: Array, count: usize, block: Block, end: Ordering) -> Result<Array> {
    let thinned = |vm: &mut Vm, candidates: Array| {
        let sorted = super::sort::sort(vm, candidates, block)?;
        if end.is_gt() {
            sorted.drop_front(sorted.len().saturating_sub(count));
        }
        sorted.truncate(count);
        Ok(sorted)
    };
    let (mut kept, mut worst, mut comparer) = (Array::new(vm), None, Comparer::default());
    for element in array.iter().take_while(|_| count > 0) {
        if let Some(worst) = worst
            && order_by(vm, &mut comparer, block, element, worst)? == end.reverse()
        {
            continue;
        }
        kept.push(vm, element)?;
        if kept.len() / 4 > count.max(8) {
            kept = thinned(vm, kept)?;
            worst = Some(kept.at(if end.is_gt() { 0 } else { -1 }));
        }
    }
    let kept = thinned(vm, kept)?;
    if end.is_gt() {
        kept.edit(vm, 0..kept.len())?.reverse();
    }
    Ok(kept)
}

/// Whether the running `max` or `min` was written `[a, b].max`. For that alone, CRuby sends `<=>` to the later element.
#[inline(never)]
fn is_called_on_literal(vm: &Vm) -> bool {
    let Backtrace(locations) = Backtrace::from_frame(vm.current_frame(), 1);
    locations.first().and_then(|place| Some((place.code?, place.pc))).is_some_and(|(code, pc)| {
        code.unit.name_sent_to_array_literal(pc).is_some_and(|name| matches!(name.bytes, b"max" | b"min"))
    })
}

/// The element furthest towards `end`, or an Array of the `count` furthest.
#[inline]
fn extreme(vm: &mut Vm, array: Array, count: Option<Nilable<i64>>, block: Block, end: Ordering) -> Result<Value> {
    if let Some(Nilable(Some(count))) = count {
        let count =
            usize::try_from(count).map_err(|_| vm.error(Builtin::ArgumentError, format!("negative size ({count})")))?;
        return extremes(vm, array, count, block, end).map(Value::from);
    }
    let (mut best, mut comparer) = (array.get(0).unwrap_or(NIL), Comparer::default());
    let elements = array.as_slice(vm);
    if !block.is_given()
        && best.is_fixnum()
        && comparer.is_native_for(vm, best)
        && elements.iter().all(|element| element.is_fixnum())
    {
        let is_better = |element: Value, best: Value| (element.bits() as i64).cmp(&(best.bits() as i64)) == end;
        return Ok(elements.iter().fold(best, |best, &element| if is_better(element, best) { element } else { best }));
    }
    let is_number = |element: &Value| element.is_fixnum() || element.as_float().is_some();
    let later_leads = block.is_given() || !elements.iter().all(is_number) && is_called_on_literal(vm);
    for element in array.iter().skip(1) {
        let wins = match later_leads {
            true => order_by(vm, &mut comparer, block, element, best)? == end,
            false => order_by(vm, &mut comparer, block, best, element)? == end.reverse(),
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
