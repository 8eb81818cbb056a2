//! Inspecting objects that contain themselves.

use super::threading::fiber_locals;
use boule_vm::Builtin;
use boule_vm::{Hash, NIL, Result, Symbol, Value, Vm, sym};

/// Runs `describe`, unless this fiber is inside the object's `inspect` already, or the library's `pp` is printing it.
pub fn guard_inspection<T>(
    vm: &mut Vm,
    object: Value,
    describe: impl FnOnce(&mut Vm) -> Result<T>,
) -> Result<Option<T>> {
    let table_in = |owner: Option<Hash>, name: Symbol| owner?.get_immediate(name)?.as_hash();
    let printed = table_in(table_in(fiber_locals(vm), sym!("__recursive_key__")), sym!("inspect"));
    if printed.is_some_and(|printed| printed.position_of_plain(vm, object).flatten().is_some()) {
        return Ok(None);
    }
    vm.guard_recursion(sym!("inspect"), object, NIL, describe)
}

/// Whether the value is of a kind that refers to nothing, so that comparing or hashing it cannot recurse.
#[inline]
pub fn is_leaf(value: Value) -> bool {
    value.is_immediate()
        || [Builtin::String, Builtin::Float, Builtin::Integer].iter().any(|&class| value.class_id() == class as u32)
}
