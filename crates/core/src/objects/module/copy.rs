//! Copying a module, a class or a singleton class.

use boule_vm::class::{Body, Definition, Method, Nesting};
use boule_vm::{Builtin, Class, Gc, Result, Value, Vm};

/// Fills a new module or class. It gets the original's singleton methods too, so the copy hooks among them run.
pub fn copy_module(vm: &Vm, original: Class, copy: Class) -> Result<()> {
    if original.attached().is_some() {
        return Err(vm.error(Builtin::TypeError, "can't copy singleton class"));
    }
    if original == vm.class(Builtin::BasicObject) {
        return Err(vm.error(Builtin::TypeError, "can't copy the root class"));
    }
    if let Some(superclass) = original.superclass() {
        vm.set_superclass(copy, superclass);
        copy.allocator.set(original.allocator.get());
        copy.members.set(original.members.get());
    }
    copy_contents(vm, original, copy);
    copy_singleton_class(vm, original.into(), copy.into())
}

pub fn copy_singleton_class(vm: &Vm, original: Value, copy: Value) -> Result<()> {
    if let Some(singleton) = vm.existing_singleton_class(original) {
        let copy = vm.singleton_class(copy)?;
        copy_contents(vm, singleton, copy);
        vm.copy_fields(singleton.into(), copy.into());
        if vm.existing_singleton_class(singleton.into()).is_some_and(|further| !further.own_definitions().is_empty()) {
            copy_singleton_class(vm, singleton.into(), copy.into())?;
        }
    }
    Ok(())
}

fn copy_contents(vm: &Vm, original: Class, copy: Class) {
    for (name, mut definition) in original.own_definitions() {
        if let Definition::Method(method, _) = &mut definition {
            *method = Gc::internal(
                vm,
                Method { owner: copy, body: moved_body(vm, &method.body, original, copy), ..(**method).clone() },
            );
        }
        vm.set_definition(copy, name, Some(definition));
    }
    original.own_constants().for_each(|(name, constant)| vm.store_constant(copy, name, constant));
    copy.own_class_variables().into_iter().for_each(|(name, _)| _ = copy.remove_class_variable(name));
    original.own_class_variables().into_iter().for_each(|(name, value)| copy.store_class_variable(vm, name, value));

    let inherited = original.superclass().map_or(0, |superclass| superclass.ancestors().count());
    let chain: Vec<Class> = original.ancestors().take(original.ancestors().count() - inherited).collect();
    let own = chain.iter().position(|&module| module == original).unwrap_or(0);
    chain[own + 1..]
        .iter()
        .rev()
        .filter(|module| !module.inherits(copy))
        .for_each(|&module| vm.include_module(copy, module));
    chain[..own]
        .iter()
        .rev()
        .filter(|module| !module.inherits(copy))
        .for_each(|&module| vm.prepend_module(copy, module));
}

/// A method written in the original's body finds the copy's constants.
fn moved_body(vm: &Vm, body: &Body, original: Class, copy: Class) -> Body {
    match body {
        Body::Ruby { source, nesting, .. } if nesting.module == original && nesting.outer.is_some() => {
            let nesting = Gc::internal(vm, Nesting { module: copy, ..**nesting });
            Body::ruby(source.clone(), nesting, copy)
        }
        _ => body.clone(),
    }
}
