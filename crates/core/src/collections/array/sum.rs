//! Adding up: exactly while the terms are exact, and with compensation for rounding once there is a Float.

use crate::numbers::numeric::{add, as_double};
use boule_vm::{Array, Builtin, Result, Value, Vm, method, sym};

fn as_real(vm: &mut Vm, value: Value) -> Result<Option<f64>> {
    if value.class_id() == Builtin::Rational as u32 { vm.convert(value).map(Some) } else { Ok(as_double(value)) }
}

/// What rounding lost in `sum = total + term`.
#[method(Float, "__rounding_error")]
#[inline]
fn rounding_error(_: &Vm, sum: f64, total: f64, term: f64) -> f64 {
    match sum.is_finite() {
        true if total.abs() >= term.abs() => total - sum + term,
        true => term - sum + total,
        false => 0.0,
    }
}

#[method(Array, "__sum")]
fn sum(vm: &mut Vm, array: Array, mut total: Value) -> Result<Value> {
    let (mut counted, elements) = (0, array.as_slice(vm));
    if let Some(start) = total.as_fixnum() {
        let small = elements.iter().map_while(|element| element.as_fixnum()).inspect(|_| counted += 1);
        total = vm.integer(small.fold(i128::from(start), |sum, term| sum + i128::from(term)));
    }
    let mut terms = (counted..).map_while(|index| array.get(index)).peekable();
    while let Some(term) = terms.next() {
        if total.is_integer() && term.is_integer() {
            total = add(vm, total, term)?;
            vm.poll_collector()?;
            continue;
        }
        let is_inexact = term.as_float().or(total.as_float()).is_some();
        let reals = if is_inexact { as_real(vm, total)?.zip(as_real(vm, term)?) } else { None };
        let Some((start, first)) = reals else {
            total = vm.send(total, sym!("+"), &[term])?;
            vm.poll()?;
            continue;
        };
        let (mut sum, mut lost) = (start + first, rounding_error(vm, start + first, start, first));
        while let Some(&next) = terms.peek()
            && let Some(term) = as_real(vm, next)?
        {
            (sum, lost) = (sum + term, lost + rounding_error(vm, sum + term, sum, term));
            terms.next();
        }
        total = vm.float(if lost == 0.0 { sum } else { sum + lost });
    }
    Ok(total)
}
