//! Fiber storage, which new fibers and threads inherit.

use super::{Fiber, current};
use boule_vm::{Builtin, Gc, Hash, Result, Symbol, Value, Vm, method};

pub fn inherited(vm: &Vm) -> Result<Option<Hash>> {
    current(vm).view(vm).storage.map(|storage| storage.duplicate(vm)).transpose()
}

/// A copy of what a program gives as a whole storage.
pub fn from_value(vm: &mut Vm, storage: Value) -> Result<Option<Hash>> {
    let Some(storage) = storage.non_nil() else { return Ok(None) };
    let given = storage.as_hash().ok_or_else(|| vm.error(Builtin::TypeError, "storage must be a hash"))?;
    if storage.is_frozen() {
        return Err(vm.error(Builtin::FrozenError, "storage must not be frozen"));
    }
    match given.iter().find(|(key, _)| !key.is_symbol()) {
        Some((key, _)) => Err(vm.wrong_type(key, "Symbol")),
        None => given.duplicate(vm).map(Some),
    }
}

/// Sets a key in a table in which nil means absent.
pub fn store(vm: &mut Vm, table: Hash, key: Symbol, value: Value) -> Result<Value> {
    if value.is_nil() {
        table.remove(vm, key.into())?;
    } else {
        table.insert(vm, key.into(), value)?;
    }
    Ok(value)
}

#[method(Fiber, "[]", singleton)]
fn get(vm: &Vm, _: Value, key: Symbol) -> Option<Value> {
    current(vm).view(vm).storage?.get_immediate(key)
}

#[method(Fiber, "[]=", singleton)]
fn set(vm: &mut Vm, _: Value, key: Symbol, value: Value) -> Result<Value> {
    let storage = *current(vm).edit(vm).storage.get_or_insert_with(|| Hash::new(vm));
    store(vm, storage, key, value)
}

fn check_current(vm: &Vm, fiber: Gc<Fiber>) -> Result<()> {
    if fiber == current(vm) {
        return Ok(());
    }
    Err(vm.error(Builtin::ArgumentError, "Fiber storage can only be accessed from the Fiber it belongs to"))
}

#[method(Fiber, "storage")]
fn storage(vm: &Vm, fiber: Gc<Fiber>) -> Result<Hash> {
    check_current(vm, fiber)?;
    Ok(inherited(vm)?.unwrap_or_else(|| Hash::new(vm)))
}

#[method(Fiber, "storage=")]
fn set_storage(vm: &mut Vm, fiber: Gc<Fiber>, storage: Value) -> Result<Value> {
    check_current(vm, fiber)?;
    let copy = from_value(vm, storage)?;
    fiber.edit(vm).storage = copy;
    Ok(storage)
}
