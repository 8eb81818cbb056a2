//! Class variables by name.

use crate::protocol::names::{GivenName, class_variable_name};
use boule_vm::{Builtin, Class, Result, Symbol, Value, Vm, method};

#[method(Module, "class_variable_get")]
fn get(vm: &Vm, module: Class, name: GivenName) -> Result<Value> {
    vm.class_variable(module, class_variable_name(vm, module.into(), name)?)
}

#[method(Module, "class_variable_set")]
fn set(vm: &Vm, module: Class, name: GivenName, value: Value) -> Result<Value> {
    vm.set_class_variable(module, class_variable_name(vm, module.into(), name)?, value).map(|()| value)
}

#[method(Module, "class_variable_defined?")]
fn is_defined(vm: &Vm, module: Class, name: GivenName) -> Result<bool> {
    let name = class_variable_name(vm, module.into(), name)?;
    let is_defined = module.has_class_variable(name);
    if is_defined {
        vm.check_class_variable_access(module, name)?;
    }
    Ok(is_defined)
}

#[method(Module, "class_variables")]
fn class_variables(_: &Vm, module: Class, inherited: Option<bool>) -> Vec<Symbol> {
    let mut names = Vec::new();
    for holder in module.class_variable_holders().filter(|&holder| inherited != Some(false) || holder == module) {
        let unseen: Vec<Symbol> = holder
            .own_class_variables()
            .into_iter()
            .map(|(name, _)| name)
            .filter(|name| !names.contains(name))
            .collect();
        names.extend(unseen);
    }
    names
}

#[method(Module, "remove_class_variable", mutates)]
fn remove(vm: &Vm, module: Class, name: GivenName) -> Result<Value> {
    let name = class_variable_name(vm, module.into(), name)?;
    module.remove_class_variable(name).ok_or_else(|| {
        let problem = if module.has_class_variable(name) {
            format!("cannot remove {name}")
        } else {
            format!("class variable {name} not defined")
        };
        vm.name_error(Builtin::NameError, format!("{problem} for {}", module.display_name(vm)), name, module.into())
    })
}
