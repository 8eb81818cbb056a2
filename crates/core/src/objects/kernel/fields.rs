//! Instance variables by name.

use crate::protocol::names::{GivenName, field_name};
use boule_vm::{Builtin, Result, Symbol, Value, Vm, method};

#[method(Kernel, "instance_variables")]
pub fn instance_variables(vm: &Vm, object: Value) -> Vec<Symbol> {
    vm.fields(object)
        .into_iter()
        .map(|(name, _)| name)
        .filter(|name| !name.is_hidden() && name.bytes().starts_with(b"@"))
        .collect()
}

#[method(Kernel, "instance_variable_get", intrinsic = FieldGet)]
fn get(vm: &Vm, object: Value, name: GivenName) -> Result<Value> {
    let name = field_name(vm, object, name)?;
    vm.check_field_read(object, name, vm.field(object, name))
}

#[method(Kernel, "instance_variable_set")]
fn set(vm: &mut Vm, object: Value, name: GivenName, value: Value) -> Result<Value> {
    let name = field_name(vm, object, name)?;
    vm.prepare_change(object)?;
    vm.set_field(object, name, value).map(|()| value)
}

#[method(Kernel, "instance_variable_defined?")]
fn is_defined(vm: &Vm, object: Value, name: GivenName) -> Result<bool> {
    Ok(vm.find_field(object, field_name(vm, object, name)?).is_some())
}

#[method(Kernel, "remove_instance_variable")]
fn remove(vm: &Vm, object: Value, name: GivenName) -> Result<Value> {
    let name = field_name(vm, object, name)?;
    vm.check_frozen(object)?;
    vm.check_field_write(object, name)?;
    vm.remove_field(object, name)
        .ok_or_else(|| vm.name_error(Builtin::NameError, format!("instance variable {name} not defined"), name, object))
}
