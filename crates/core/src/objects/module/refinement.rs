//! `refine`, `using` and `Refinement`.

use super::mixins::expect_module;
use crate::protocol::caller::calling_frame;
use boule_bytecode::UnitKind;
use boule_vm::call::EvalMode;
use boule_vm::class::{Body, Definition, Method, Nesting};
use boule_vm::frame::FramePtr;
use boule_vm::{
    Arguments, Block, Builtin, Class, Gc, Rest, Result, Symbol, Value, Vm, class, known_class, method, setup,
};

class!(Refinement < Module);
setup!(|vm| {
    for name in ["append_features", "prepend_features", "extend_object"] {
        vm.set_definition(vm.class(known_class!(Refinement)), Symbol::new(name), Some(Definition::Undefined));
    }
    Ok(())
});

#[method(Module, "refine", private, frame)]
fn refine(vm: &mut Vm, namespace: Class, target: Value, block: Block) -> Result<Class> {
    let Some((code, _)) = block.as_literal() else {
        let message = if block.is_given() { "can't pass a Proc as a block to Module#refine" } else { "no block given" };
        return Err(vm.error(Builtin::ArgumentError, message));
    };
    let target = target.as_class().ok_or_else(|| vm.wrong_type(target, "Class or Module"))?;
    let (refinement, code) =
        (vm.refinement(namespace, target), code.copy_in(vm, code.nesting().refining(vm, namespace)));
    vm.call_copy_as(block, Some(code), refinement.into(), EvalMode::Class, Arguments::positional(&[]))?;
    Ok(refinement)
}

#[method(Module, "refinements")]
fn refinements(vm: &Vm, namespace: Class) -> Vec<Class> {
    vm.refinements_in(namespace)
}

fn activate(vm: &Vm, frame: FramePtr, module: Value) -> Result<()> {
    let module = expect_module(vm, module)?;
    if module.refined().is_some() {
        return Err(vm.error(Builtin::ArgumentError, "refinement module is not allowed"));
    }
    vm.activate_refinements(frame, module);
    Ok(())
}

#[method(Module, "using", private, frame)]
fn using(vm: &Vm, receiver: Value, module: Value, block: Block) -> Result<Value> {
    expect_module(vm, module)?;
    let problem = match calling_frame(vm) {
        Some(frame) if frame.method_entry().is_some() => "is not permitted in methods",
        Some(_) if block.is_given() => "is not permitted in blocks",
        Some(frame) if frame.receiver() == receiver => return activate(vm, frame, module).map(|()| receiver),
        _ => "is not called on self",
    };
    Err(vm.error(Builtin::RuntimeError, format!("Module#using {problem}")))
}

#[method(Kernel, "__top_level_using", private, frame)]
fn top_level_using(vm: &Vm, receiver: Value, module: Value) -> Result<Value> {
    let is_top_level = |frame: &FramePtr| {
        let scope = frame.definition_scope();
        scope.ruby_code().is_some_and(|code| code.unit.kind == UnitKind::Script) && frame.method_entry().is_none()
    };
    let frame = calling_frame(vm).filter(is_top_level);
    let frame = frame.ok_or_else(|| vm.error(Builtin::RuntimeError, "main.using is permitted only at toplevel"))?;
    activate(vm, frame, module).map(|()| receiver)
}

#[method(Module, "used_refinements", singleton, frame)]
fn used_refinements(vm: &Vm, _: Value) -> Vec<Class> {
    let active = vm.calling_code().and_then(|code| code.nesting().refinements);
    let used = active.map(|active| active.used.clone()).unwrap_or_default();
    let by_module = used.chunk_by(|&one, &other| vm.namespace_of(one) == vm.namespace_of(other));
    by_module.flat_map(|refinements| refinements.iter().rev().copied()).collect()
}

#[method(Module, "used_modules", singleton, frame)]
fn used_modules(vm: &Vm, receiver: Value) -> Vec<Class> {
    let mut seen = std::collections::HashSet::new();
    let namespaces = used_refinements(vm, receiver).into_iter().filter_map(|refinement| vm.namespace_of(refinement));
    namespaces.filter(|&namespace| seen.insert(namespace)).collect()
}

#[method(Refinement, "target")]
fn target(_: &Vm, refinement: Class) -> Option<Class> {
    refinement.refined()
}

#[method(Refinement, "import_methods", private, frame, mutates)]
fn import_methods(vm: &mut Vm, refinement: Class, modules: Rest<'_>) -> Result<Class> {
    for &module in modules.iter() {
        let module = expect_module(vm, module)?;
        if module.ancestors().count() > 1 {
            let name = module.display_name(vm);
            vm.warn(format!("{name} has ancestors, but Refinement#import_methods doesn't import their methods"))?;
        }
    }
    let active = vm.calling_code().and_then(|code| code.nesting().refinements);
    for module in modules.iter().filter_map(|module| module.as_class()) {
        for (name, definition) in module.own_definitions() {
            let Definition::Method(method, visibility) = definition else { continue };
            let body = match &method.body {
                Body::Ruby { source, nesting, definee, .. } if !source.unit().is_core => {
                    let nesting = Gc::internal(vm, Nesting { refinements: active, ..**nesting });
                    Body::ruby(source.clone(), nesting, *definee)
                }
                _ => {
                    let method = format!("{}#{name}", module.display_name(vm));
                    let message = format!("Can't import method which is not defined with Ruby code: {method}");
                    return Err(vm.error(Builtin::ArgumentError, message));
                }
            };
            let copy = Gc::internal(vm, Method::new(name, refinement, body));
            vm.set_definition(refinement, name, Some(Definition::Method(copy, visibility)));
        }
    }
    Ok(refinement)
}
