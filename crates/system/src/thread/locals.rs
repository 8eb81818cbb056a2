//! A thread's own variables, and those of the fiber that it is running.

use super::Thread;
use crate::fiber::storage::store;
use boule_core::objects::exception;
use boule_vm::{Block, Builtin, Gc, Hash, Result, Symbol, Value, Vm, method};

fn keys_of(table: Option<Hash>) -> Vec<Value> {
    table.iter().flat_map(|table| table.iter()).map(|(key, _)| key).collect()
}

fn check_unfrozen(vm: &Vm, thread: Gc<Thread>) -> Result<()> {
    if !thread.value().is_frozen() {
        return Ok(());
    }
    let exception = vm.new_exception(vm.class(Builtin::FrozenError), "can't modify frozen thread locals");
    vm.force_field(exception, boule_vm::sym!("@__receiver"), thread.into());
    Err(vm.raise(exception))
}

#[method(Thread, "[]")]
fn local(vm: &Vm, thread: Gc<Thread>, key: Symbol) -> Option<Value> {
    thread.view(vm).fiber?.view(vm).locals?.get_immediate(key)
}

#[method(Thread, "[]=")]
fn set_local(vm: &mut Vm, thread: Gc<Thread>, key: Symbol, value: Value) -> Result<Value> {
    check_unfrozen(vm, thread)?;
    let locals = *super::running_fiber(vm, thread)?.edit(vm).locals.get_or_insert_with(|| Hash::new(vm));
    store(vm, locals, key, value)
}

#[method(Thread, "key?")]
fn has_local(vm: &Vm, thread: Gc<Thread>, key: Symbol) -> bool {
    local(vm, thread, key).is_some()
}

#[method(Thread, "keys")]
fn keys(vm: &Vm, thread: Gc<Thread>) -> Vec<Value> {
    keys_of(thread.view(vm).fiber.and_then(|fiber| fiber.view(vm).locals))
}

#[method(Thread, "fetch")]
fn fetch(vm: &mut Vm, thread: Gc<Thread>, key: Value, default: Option<Value>, block: Block) -> Result<Value> {
    if block.is_given() && default.is_some() {
        vm.warn("block supersedes default value argument")?;
    }
    let name = vm.convert(key)?;
    match (local(vm, thread, name), default) {
        (Some(value), _) => Ok(value),
        _ if block.is_given() => vm.call_block(block, &[key]),
        (_, Some(default)) => Ok(default),
        _ => {
            let message = format!("key not found: {}", vm.inspect_text(key)?);
            Err(exception::key_error(vm, thread.into(), key, message))
        }
    }
}

#[method(Thread, "thread_variable_get")]
fn variable(vm: &Vm, thread: Gc<Thread>, key: Symbol) -> Option<Value> {
    thread.view(vm).variables?.get_immediate(key)
}

#[method(Thread, "thread_variable_set")]
fn set_variable(vm: &mut Vm, thread: Gc<Thread>, key: Symbol, value: Value) -> Result<Value> {
    check_unfrozen(vm, thread)?;
    let variables = *thread.edit(vm).variables.get_or_insert_with(|| Hash::new(vm));
    store(vm, variables, key, value)
}

#[method(Thread, "thread_variable?")]
fn has_variable(vm: &Vm, thread: Gc<Thread>, key: Symbol) -> bool {
    variable(vm, thread, key).is_some()
}

#[method(Thread, "thread_variables")]
fn variables(vm: &Vm, thread: Gc<Thread>) -> Vec<Value> {
    keys_of(thread.view(vm).variables)
}
