//! Ranges and arithmetic sequences, and the parts of a list that they select.

use crate::boundary::glue;
use crate::prelude::*;
use boule_vm::{Nilable, TRUE};

/// `rb_arithmetic_sequence_components_t`
#[derive(Clone, Copy)]
#[repr(C)]
struct Sequence {
    begin: Value,
    end: Value,
    step: Value,
    excludes_end: i32,
}

fn parts(vm: &mut Vm, reader: Symbol, value: Value) -> Result<Option<Sequence>> {
    let parts = glue(vm, reader, &[value])?.as_array();
    Ok(parts.map(|parts| Sequence {
        begin: parts.at(0),
        end: parts.at(1),
        excludes_end: parts.at(2).is_truthy().into(),
        step: parts.at(3),
    }))
}

#[api]
fn rb_range_new(vm: &mut Vm, begin: Value, end: Value, excludes_end: bool) -> Result<Value> {
    vm.check_range_ends(begin, end).map(|()| vm.range(begin, end, excludes_end))
}

#[api]
fn rb_range_values(
    vm: &mut Vm,
    range: Value,
    begin: Out<Value>,
    end: Out<Value>,
    excludes_end: Out<i32>,
) -> Result<Value> {
    let Some(parts) = parts(vm, sym!("__range_parts"), range)? else { return Ok(FALSE) };
    begin.set(parts.begin);
    end.set(parts.end);
    excludes_end.set(parts.excludes_end);
    Ok(TRUE)
}

#[api]
fn rb_arithmetic_sequence_extract(vm: &mut Vm, sequence: Value, components: Out<Sequence>) -> Result<bool> {
    Ok(parts(vm, sym!("__sequence_parts"), sequence)?.map(|parts| components.set(parts)).is_some())
}

/// The start and length in a list of `len`. Strictness 1 lets the span pass the list's end; 0 and 2 cut it there.
fn span(vm: &mut Vm, parts: Sequence, len: i64, strictness: i32) -> Result<Option<(i64, i64)>> {
    let (Nilable::<i64>(begin), Nilable::<i64>(end)) = (vm.convert(parts.begin)?, vm.convert(parts.end)?);
    let from_end = |index: i64| if index < 0 { index + len } else { index };
    let begin = from_end(begin.unwrap_or(0));
    let end = end.map_or(len, |end| from_end(end).saturating_add(i64::from(parts.excludes_end == 0)));
    let most = if strictness == 1 { i64::MAX } else { len };
    Ok((0..=most).contains(&begin).then(|| (begin, end.min(most).saturating_sub(begin).max(0))))
}

fn out_of_range(vm: &mut Vm, range: Value) -> Result<Value> {
    let shown = vm.inspect_text(range)?;
    Err(vm.error(Builtin::RangeError, format!("{shown} out of range")))
}

fn report(found: Option<(i64, i64)>, begin: Out<i64>, count: Out<i64>) -> Value {
    let Some(found) = found else { return NIL };
    begin.set(found.0);
    count.set(found.1);
    TRUE
}

#[api]
fn rb_range_beg_len(
    vm: &mut Vm,
    range: Value,
    begin: Out<i64>,
    count: Out<i64>,
    len: i64,
    strictness: i32,
) -> Result<Value> {
    let Some(parts) = parts(vm, sym!("__range_parts"), range)? else { return Ok(FALSE) };
    match span(vm, parts, len, strictness)? {
        None if strictness != 0 => out_of_range(vm, range),
        found => Ok(report(found, begin, count)),
    }
}

/// `values_at`, for a list of `len` items that `fetch` gives.
#[api]
fn rb_get_values_at(vm: &mut Vm, list: Value, len: i64, Args(selectors): Args, fetch: Function) -> Result<Array> {
    let values = Array::new(vm);
    for &selector in selectors {
        let parts = if selector.as_fixnum().is_some() { None } else { parts(vm, sym!("__range_parts"), selector)? };
        let (begin, count) = match parts.map(|parts| span(vm, parts, len, 1)).transpose()? {
            None => (vm.convert(selector)?, 1),
            Some(Some(span)) => span,
            Some(None) => return out_of_range(vm, selector).map(|_| values),
        };
        for index in (begin..).take(count as usize) {
            let is_past_end = parts.is_some() && index >= len;
            let word = if is_past_end { NIL.bits() } else { call_within(vm, fetch, [list.bits(), index as u64])? };
            values.push(vm, Function::value_of(word))?;
        }
    }
    Ok(values)
}

#[api]
fn rb_arithmetic_sequence_beg_len_step(
    vm: &mut Vm,
    sequence: Value,
    begin: Out<i64>,
    count: Out<i64>,
    step: Out<i64>,
    len: i64,
    strictness: i32,
) -> Result<Value> {
    let Some(mut parts) = parts(vm, sym!("__sequence_parts"), sequence)? else { return Ok(FALSE) };
    let stride: i64 = vm.convert(parts.step)?;
    step.set(stride);
    if stride < 0 {
        if parts.excludes_end != 0 && !parts.end.is_nil() {
            let end: i64 = vm.convert(parts.end)?;
            (parts.end, parts.excludes_end) = (vm.integer(end.saturating_add(1)), 0);
        }
        (parts.begin, parts.end) = (parts.end, parts.begin);
    }
    if strictness != 0 || stride.unsigned_abs() <= 1 {
        return Ok(report(span(vm, parts, len, strictness)?, begin, count));
    }
    match span(vm, parts, len, 1)? {
        Some((begin, count)) if begin > len || count > len => out_of_range(vm, sequence),
        found => Ok(report(found, begin, count)),
    }
}
