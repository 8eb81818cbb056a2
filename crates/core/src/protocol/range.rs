//! What counts as a Range when it is an argument.

use super::recursion::is_leaf;
use boule_vm::object::RangeParts;
use boule_vm::{Result, Value, Vm, known_class, sym};

/// The parts of a Range, or of anything else that has `begin`, `end` and `exclude_end?`, but for a sequence of steps.
#[inline]
pub fn range_parts(vm: &mut Vm, value: Value) -> Result<Option<RangeParts>> {
    match vm.as_range(value) {
        None if !is_leaf(value) => parts_by_calls(vm, value),
        parts => Ok(parts),
    }
}

#[cold]
fn parts_by_calls(vm: &mut Vm, value: Value) -> Result<Option<RangeParts>> {
    if vm.is_a(value, vm.class(known_class!(Enumerator::ArithmeticSequence))) {
        return Ok(None);
    }
    let Some(begin) = vm.try_send(value, sym!("begin"), &[])? else { return Ok(None) };
    let Some(end) = vm.try_send(value, sym!("end"), &[])? else { return Ok(None) };
    let exclusive = vm.try_send(value, sym!("exclude_end?"), &[])?;
    Ok(exclusive.map(|exclusive| RangeParts { begin, end, exclusive: exclusive.is_truthy() }))
}
