//! `public`, `protected`, `private` and `module_function`.

use super::define::for_each_name;
use super::mixins::top_level_module;
use crate::protocol::caller::{calling_frame, running_name};
use boule_bytecode::UnitKind;
use boule_vm::class::Visibility;
use boule_vm::operation::DefaultVisibility;
use boule_vm::{Array, Builtin, Class, NIL, Rest, Result, Value, Vm, method, sym};

/// The caller's default visibility holds only in the module's own body.
pub fn default_visibility(vm: &Vm, module: Class) -> DefaultVisibility {
    let is_body = |frame: &boule_vm::frame::FramePtr| {
        frame.receiver() == module.into() && frame.definee(vm).is_ok_and(|definee| definee == module)
    };
    calling_frame(vm).filter(is_body).map(|frame| frame.default_visibility(vm)).unwrap_or_default()
}

fn set_default(vm: &mut Vm, visibility: Visibility, module_function: bool) -> Result<()> {
    let Some(scope) = calling_frame(vm).map(|frame| frame.visibility_scope()) else { return Ok(()) };
    if scope.ruby_code().is_some_and(|code| code.unit.kind == UnitKind::Method) {
        let name = running_name(vm);
        return vm.warn(format!("calling {name} without arguments inside a method may not have the intended effect"));
    }
    let notes = scope.notes_mut(vm);
    (notes.visibility, notes.module_function) = (Some(visibility), module_function);
    Ok(())
}

fn set_each(vm: &mut Vm, module: Class, names: &[Value], visibility: Visibility) -> Result<()> {
    let listed = if let [only] = names { only.as_array() } else { None };
    match listed {
        Some(list) => list.iter().try_for_each(|name| {
            for_each_name(vm, &[name], |vm, name| vm.set_method_visibility(module, name, visibility))
        }),
        None => for_each_name(vm, names, |vm, name| vm.set_method_visibility(module, name, visibility)),
    }
}

/// These methods return their arguments, so that they can be chained.
fn as_given(vm: &Vm, names: &[Value]) -> Value {
    match names {
        [] => NIL,
        [only] => *only,
        _ => Array::from_slice(vm, names).into(),
    }
}

fn declare(vm: &mut Vm, module: Class, names: &[Value], visibility: Visibility) -> Result<Value> {
    if names.is_empty() { set_default(vm, visibility, false) } else { set_each(vm, module, names, visibility) }?;
    Ok(as_given(vm, names))
}

#[method(Module, "public", private, frame)]
fn public(vm: &mut Vm, module: Class, names: Rest<'_>) -> Result<Value> {
    declare(vm, module, &names, Visibility::Public)
}

#[method(Module, "protected", private, frame)]
fn protected(vm: &mut Vm, module: Class, names: Rest<'_>) -> Result<Value> {
    declare(vm, module, &names, Visibility::Protected)
}

#[method(Module, "private", private, frame)]
fn private(vm: &mut Vm, module: Class, names: Rest<'_>) -> Result<Value> {
    declare(vm, module, &names, Visibility::Private)
}

#[method(Kernel, "__top_level_public", private, frame)]
fn top_level_public(vm: &mut Vm, _: Value, names: Rest<'_>) -> Result<Value> {
    let module = top_level_module(vm, NIL, sym!("public"))?;
    public(vm, module, names)
}

#[method(Kernel, "__top_level_private", private, frame)]
fn top_level_private(vm: &mut Vm, _: Value, names: Rest<'_>) -> Result<Value> {
    let module = top_level_module(vm, NIL, sym!("private"))?;
    private(vm, module, names)
}

#[method(Module, "public_class_method")]
fn public_class_method(vm: &mut Vm, module: Value, names: Rest<'_>) -> Result<Value> {
    set_each(vm, vm.singleton_class(module)?, &names, Visibility::Public).map(|()| module)
}

#[method(Module, "private_class_method")]
fn private_class_method(vm: &mut Vm, module: Value, names: Rest<'_>) -> Result<Value> {
    set_each(vm, vm.singleton_class(module)?, &names, Visibility::Private).map(|()| module)
}

#[method(Module, "module_function", private, frame)]
fn module_function(vm: &mut Vm, module: Class, names: Rest<'_>) -> Result<Value> {
    if !module.is_module() {
        return Err(vm.error(Builtin::TypeError, "module_function must be called for modules"));
    }
    if names.is_empty() {
        set_default(vm, Visibility::Private, true)?;
    }
    for_each_name(vm, &names, |vm, name| {
        let method = vm.existing_method(module, name)?.method;
        vm.set_method_visibility(module, name, Visibility::Private)?;
        method.map_or(Ok(()), |method| vm.add_module_function(module, name, method))
    })?;
    Ok(as_given(vm, &names))
}
