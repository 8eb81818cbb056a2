//! `trace_var`: running code when a global variable is assigned.

use boule_core::protocol::caller::expect_block;
use boule_vm::{Block, Builtin, NIL, Result, Symbol, Value, Vm, method};

#[method(Kernel, "trace_var", module_function, frame)]
fn trace_var(vm: &Vm, receiver: Value, name: Symbol, command: Option<Value>, block: Block) -> Result<Value> {
    vm.check_own_global(name)?;
    let command = command.map_or_else(|| expect_block(vm, block).map(Value::from), Ok)?;
    if command.is_nil() {
        return untrace_var(vm, receiver, name, None);
    }
    vm.global_variable(name).edit(vm).tracers.push(command);
    vm.globals_changed();
    Ok(NIL)
}

#[method(Kernel, "untrace_var", module_function)]
fn untrace_var(vm: &Vm, _: Value, name: Symbol, command: Option<Value>) -> Result<Value> {
    if !vm.global_names().contains(&name) {
        return Err(vm.name_error(Builtin::NameError, format!("undefined global variable {name}"), name, NIL));
    }
    let tracers = &mut vm.global_variable(name).edit(vm).tracers;
    Ok(match command.and_then(Value::non_nil) {
        None => vm.value(tracers.drain(..).rev().collect::<Vec<_>>()),
        Some(command) => vm.value(tracers.iter().rposition(|&tracer| tracer == command).map(|at| [tracers.remove(at)])),
    })
}
