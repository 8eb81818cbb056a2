//! `include`, `prepend` and `extend`.

use boule_vm::class::Definition;
use boule_vm::{Builtin, Class, Rest, Result, Symbol, Value, Vm, method, setup, sym};

setup!(keep_from_classes);

fn keep_from_classes(vm: &mut Vm) -> Result<()> {
    for name in ["append_features", "prepend_features", "extend_object", "module_function", "refine"] {
        vm.set_definition(vm.class(Builtin::Class), Symbol::new(name), Some(Definition::Undefined));
    }
    Ok(())
}

pub fn expect_module(vm: &Vm, value: Value) -> Result<Class> {
    value.as_class().filter(|module| module.is_module()).ok_or_else(|| vm.wrong_type(value, "Module"))
}

/// Has each module, the last first, add itself to `target` and then hear of it.
fn mix_in(vm: &mut Vm, target: Value, modules: &[Value], action: Symbol, hook: Symbol) -> Result<Value> {
    let (verb, refusal) = match hook.bytes() {
        b"included" => (Some("include"), "Cannot include refinement"),
        b"prepended" => (Some("prepend"), "Cannot prepend refinement"),
        _ => (None, "Cannot extend object with refinement"),
    };
    if let Some(verb) = verb.filter(|_| target.as_class().is_some_and(|target| target.refined().is_some())) {
        return Err(vm.error(Builtin::TypeError, format!("Refinement#{verb} has been removed")));
    }
    vm.check_arity(modules.len(), 1, usize::MAX)?;
    for &module in modules {
        if expect_module(vm, module)?.refined().is_some() {
            return Err(vm.error(Builtin::TypeError, refusal));
        }
    }
    for &module in modules.iter().rev() {
        vm.send(module, action, &[target])?;
        vm.send(module, hook, &[target])?;
    }
    Ok(target)
}

#[method(Module, "include")]
fn include(vm: &mut Vm, target: Value, modules: Rest<'_>) -> Result<Value> {
    mix_in(vm, target, &modules, sym!("append_features"), sym!("included"))
}

/// What `include` and its kin act on at the top level: `Object`, unless the file was loaded into a module.
#[method(Kernel, "__top_level_module", frame)]
pub fn top_level_module(vm: &mut Vm, _: Value, action: Symbol) -> Result<Class> {
    let wrapper = vm.caller_frame().and_then(|frame| frame.ruby_code()?.nesting().modules().last());
    let is_wrapped = vm.caller_frame().is_some_and(|frame| frame.receiver() != vm.main());
    let Some(wrapper) = wrapper.filter(|wrapper| is_wrapped && wrapper.is_module()) else {
        return Ok(vm.class(Builtin::Object));
    };
    if vm.is_verbose() {
        vm.warn(format!("main.{action} in the wrapped load is effective only in the wrapper module"))?;
    }
    Ok(wrapper)
}

#[method(Module, "prepend")]
fn prepend(vm: &mut Vm, target: Value, modules: Rest<'_>) -> Result<Value> {
    mix_in(vm, target, &modules, sym!("prepend_features"), sym!("prepended"))
}

#[method(Kernel, "extend")]
fn extend(vm: &mut Vm, target: Value, modules: Rest<'_>) -> Result<Value> {
    mix_in(vm, target, &modules, sym!("extend_object"), sym!("extended"))
}

fn check_mixable(vm: &Vm, module: Value, target: Value, action: &str) -> Result<(Class, Class)> {
    let (module, target) =
        (expect_module(vm, module)?, target.as_class().ok_or_else(|| vm.wrong_type(target, "Class"))?);
    vm.check_modifiable(target)?;
    if module.inherits(target) {
        return Err(vm.error(Builtin::ArgumentError, format!("cyclic {action} detected")));
    }
    Ok((target, module))
}

#[method(Module, "append_features", private)]
fn append_features(vm: &Vm, module: Value, target: Value) -> Result<Class> {
    let (target, module) = check_mixable(vm, module, target, "include")?;
    vm.include_module(target, module);
    Ok(module)
}

#[method(Module, "prepend_features", private)]
fn prepend_features(vm: &Vm, module: Value, target: Value) -> Result<Class> {
    let (target, module) = check_mixable(vm, module, target, "prepend")?;
    vm.prepend_module(target, module);
    Ok(module)
}

#[method(Module, "extend_object", private)]
fn extend_object(vm: &Vm, module: Value, object: Value) -> Result<Value> {
    append_features(vm, module, vm.singleton_class(object)?.into()).map(|_| object)
}

#[method(Module, "ancestors")]
fn ancestors(_: &Vm, module: Class) -> Vec<Class> {
    module.ancestors().collect()
}

#[method(Module, "included_modules")]
fn included_modules(_: &Vm, module: Class) -> Vec<Class> {
    module.ancestors().filter(|&ancestor| ancestor.is_module() && ancestor != module).collect()
}

#[method(Module, "include?")]
fn includes(vm: &Vm, module: Class, other: Value) -> Result<bool> {
    expect_module(vm, other).map(|other| other != module && module.inherits(other))
}
