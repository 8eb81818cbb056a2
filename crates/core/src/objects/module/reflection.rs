//! Listing methods, and asking whether one is defined.

use crate::protocol::names::AskedName;
use boule_vm::class::Definition;
use boule_vm::class::Visibility::{self, Private, Protected, Public};
use boule_vm::{Class, Symbol, Value, Vm, method};
use std::collections::HashSet;

const VISIBLE: &[Visibility] = &[Public, Protected];

fn visibility_of(definition: Definition) -> Option<Visibility> {
    match definition {
        Definition::Method(_, visibility) | Definition::Inherited(visibility) => Some(visibility),
        Definition::Undefined => None,
    }
}

/// The names whose first definition in `modules` has one of these visibilities.
fn names_in(modules: impl Iterator<Item = Class>, wanted: &[Visibility]) -> Vec<Symbol> {
    let mut seen = HashSet::new();
    let first = modules.flat_map(Class::own_definitions).filter(|&(name, _)| !name.is_hidden() && seen.insert(name));
    first
        .filter(|&(_, definition)| visibility_of(definition).is_some_and(|visibility| wanted.contains(&visibility)))
        .map(|(name, _)| name)
        .collect()
}

fn of_instances(module: Class, inherited: Option<bool>, wanted: &[Visibility]) -> Vec<Symbol> {
    let refined = module.refined().into_iter().flat_map(Class::ancestors);
    names_in(
        module.ancestors().chain(refined).filter(|&ancestor| inherited != Some(false) || ancestor == module),
        wanted,
    )
}

/// Without `inherited`, the list ends with the object's class.
fn of_object(vm: &Vm, object: Value, inherited: Option<bool>, wanted: &[Visibility]) -> Vec<Symbol> {
    let class = vm.real_class_of(object);
    let before = vm.class_of(object).ancestors().take_while(|&ancestor| inherited != Some(false) || ancestor != class);
    names_in(before.chain([class]), wanted)
}

fn is_defined(vm: &Vm, module: Class, name: AskedName, inherited: Option<bool>, wanted: &[Visibility]) -> bool {
    let AskedName::Known(name) = name else { return false };
    let entry = vm.find_instance_method(module, name);
    let visibility = if inherited == Some(false) {
        module.own_definition(name).and_then(visibility_of)
    } else {
        Some(entry.visibility)
    };
    entry.method.is_some() && visibility.is_some_and(|visibility| wanted.contains(&visibility))
}

#[method(Module, "instance_methods")]
fn instance_methods(_: &Vm, module: Class, inherited: Option<bool>) -> Vec<Symbol> {
    of_instances(module, inherited, VISIBLE)
}

#[method(Module, "public_instance_methods")]
fn public_instance_methods(_: &Vm, module: Class, inherited: Option<bool>) -> Vec<Symbol> {
    of_instances(module, inherited, &[Public])
}

#[method(Module, "protected_instance_methods")]
fn protected_instance_methods(_: &Vm, module: Class, inherited: Option<bool>) -> Vec<Symbol> {
    of_instances(module, inherited, &[Protected])
}

#[method(Module, "private_instance_methods")]
fn private_instance_methods(_: &Vm, module: Class, inherited: Option<bool>) -> Vec<Symbol> {
    of_instances(module, inherited, &[Private])
}

#[method(Module, "undefined_instance_methods")]
fn undefined_instance_methods(_: &Vm, module: Class) -> Vec<Symbol> {
    module
        .own_definitions()
        .into_iter()
        .filter(|&(_, definition)| visibility_of(definition).is_none())
        .map(|(name, _)| name)
        .collect()
}

#[method(Module, "method_defined?")]
fn is_method_defined(vm: &Vm, module: Class, name: AskedName, inherited: Option<bool>) -> bool {
    is_defined(vm, module, name, inherited, VISIBLE)
}

#[method(Module, "public_method_defined?")]
fn is_public_method_defined(vm: &Vm, module: Class, name: AskedName, inherited: Option<bool>) -> bool {
    is_defined(vm, module, name, inherited, &[Public])
}

#[method(Module, "protected_method_defined?")]
fn is_protected_method_defined(vm: &Vm, module: Class, name: AskedName, inherited: Option<bool>) -> bool {
    is_defined(vm, module, name, inherited, &[Protected])
}

#[method(Module, "private_method_defined?")]
fn is_private_method_defined(vm: &Vm, module: Class, name: AskedName, inherited: Option<bool>) -> bool {
    is_defined(vm, module, name, inherited, &[Private])
}

#[method(Kernel, "methods")]
fn methods(vm: &Vm, object: Value, regular: Option<bool>) -> Vec<Symbol> {
    if regular == Some(false) { singleton_methods(vm, object, regular) } else { of_object(vm, object, None, VISIBLE) }
}

#[method(Kernel, "public_methods")]
fn public_methods(vm: &Vm, object: Value, inherited: Option<bool>) -> Vec<Symbol> {
    of_object(vm, object, inherited, &[Public])
}

#[method(Kernel, "protected_methods")]
fn protected_methods(vm: &Vm, object: Value, inherited: Option<bool>) -> Vec<Symbol> {
    of_object(vm, object, inherited, &[Protected])
}

#[method(Kernel, "private_methods")]
fn private_methods(vm: &Vm, object: Value, inherited: Option<bool>) -> Vec<Symbol> {
    of_object(vm, object, inherited, &[Private])
}

#[method(Kernel, "singleton_methods")]
fn singleton_methods(vm: &Vm, object: Value, inherited: Option<bool>) -> Vec<Symbol> {
    // A singleton class has the class methods of those above it, whether or not it has any of its own.
    let of_class = object.as_class().and_then(|class| class.attached()).and_then(|_| vm.singleton_class(object).ok());
    let Some(singleton) = vm.existing_singleton_class(object).or(of_class) else { return Vec::new() };
    if inherited == Some(false) {
        return of_instances(singleton, inherited, VISIBLE);
    }
    names_in(singleton.ancestors().take(singleton.ancestors().count() - singleton.real().ancestors().count()), VISIBLE)
}
