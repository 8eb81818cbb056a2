//! Instance and class variables. C may give an instance variable any name; one without `@` is hidden from programs.

use super::symbol::{id_of, named};
use crate::prelude::*;

#[inline]
fn field_name(name: Symbol) -> Symbol {
    match name.bytes() {
        [b'@', second, ..] if *second != b'@' => name,
        b"mesg" => sym!("@__message"),
        b"cause" => sym!("@__cause"),
        bytes => Symbol::intern(bytes, name.encoding(), true),
    }
}

/// Those that C may know of, by the names that it knows.
fn fields_for_c(vm: &Vm, owner: Value) -> impl Iterator<Item = (Symbol, Value)> + use<> {
    let known =
        vm.fields(owner).into_iter().filter(|(name, _)| !(name.is_hidden() && name.bytes().starts_with(b"@__")));
    known.map(|(name, value)| (Symbol::from_bytes(name.bytes(), name.encoding()), value))
}

#[api(rb_attr_get)]
fn rb_ivar_get(vm: &Vm, owner: Value, name: Symbol) -> Value {
    vm.field(owner, field_name(name))
}

#[api]
fn rb_ivar_set(vm: &Vm, owner: Value, name: Symbol, value: Value) -> Result<Value> {
    vm.set_field(owner, field_name(name), value).map(|()| value)
}

#[api]
fn rb_ivar_defined(vm: &Vm, owner: Value, name: Symbol) -> Value {
    vm.find_field(owner, field_name(name)).is_some().into()
}

#[api]
fn rb_iv_get(vm: &Vm, owner: Value, name: &CStr) -> Value {
    rb_ivar_get(vm, owner, named(name))
}

#[api]
fn rb_iv_set(vm: &Vm, owner: Value, name: &CStr, value: Value) -> Result<Value> {
    rb_ivar_set(vm, owner, named(name), value)
}

#[api]
fn rb_ivar_count(vm: &Vm, owner: Value) -> usize {
    fields_for_c(vm, owner).count()
}

#[api]
fn rb_ivar_foreach(vm: &mut Vm, owner: Value, visit: Function, argument: u64) -> Result<()> {
    for (name, value) in boule_vm::Rooted::new(vm, fields_for_c(vm, owner)).iter() {
        if Function::int_of(call_within(vm, visit, [id_of(name), value.bits(), argument])?) == crate::table::STOP {
            break;
        }
    }
    Ok(())
}

#[api]
fn rb_copy_generic_ivar(vm: &Vm, copy: Value, original: Value) -> Result<()> {
    vm.check_frozen(copy)?;
    fields_for_c(vm, original).for_each(|(name, value)| vm.force_field(copy, field_name(name), value));
    Ok(())
}

#[api]
fn rb_free_generic_ivar(vm: &Vm, owner: Value) {
    fields_for_c(vm, owner).for_each(|(name, _)| _ = vm.remove_field(owner, field_name(name)));
}

fn class_variable_name(vm: &Vm, class: Class, name: &CStr) -> Result<Symbol> {
    let name = named(name);
    if name.bytes().strip_prefix(b"@@").is_some_and(boule_core::protocol::names::is_identifier) {
        return Ok(name);
    }
    Err(vm.name_error(Builtin::NameError, format!("'{name}' is not a class variable name"), name, class.into()))
}

#[api]
fn rb_cvar_defined(vm: &Vm, class: Class, name: Symbol) -> Value {
    (class.has_class_variable(name) || vm.find_field(class.into(), name).is_some()).into()
}

#[api]
fn rb_cvar_get(vm: &Vm, class: Class, name: Symbol) -> Result<Value> {
    vm.find_field(class.into(), name).map_or_else(|| vm.class_variable(class, name), Ok)
}

#[api]
fn rb_cvar_set(vm: &Vm, class: Class, name: Symbol, value: Value) -> Result<()> {
    vm.set_class_variable(class, name, value)
}

#[api]
fn rb_cv_get(vm: &Vm, class: Class, name: &CStr) -> Result<Value> {
    rb_cvar_get(vm, class, class_variable_name(vm, class, name)?)
}

#[api(rb_define_class_variable)]
fn rb_cv_set(vm: &Vm, class: Class, name: &CStr, value: Value) -> Result<()> {
    rb_cvar_set(vm, class, class_variable_name(vm, class, name)?, value)
}

forward! {
    rb_obj_instance_variables(object) = "Kernel#instance_variables";
    rb_obj_remove_instance_variable(object, name) = "Kernel#remove_instance_variable";
    rb_mod_class_variables(arguments: Args, module) = "Module#class_variables";
    rb_mod_remove_cvar(module, name) = "Module#remove_class_variable";
}
