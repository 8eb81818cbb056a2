//! `Module` and `Class`: making them, their names and how they compare.

mod class_variables;
mod constants;
pub mod copy;
mod define;
mod mixins;
mod refinement;
mod reflection;
mod visibility;

use crate::protocol::names::is_constant_name;
use boule_vm::call::EvalMode;
use boule_vm::{Arguments, Block, Builtin, Class, Nilable, Result, Str, Value, Vm, method, sym};
use std::cmp::Ordering;
use std::collections::HashSet;

#[method(Module, "initialize", private)]
fn initialize_module(vm: &mut Vm, module: Value, block: Block) -> Result<()> {
    if block.is_given() {
        vm.call_block_as(block, module, EvalMode::Class, Arguments::positional(&[module]))?;
    }
    Ok(())
}

#[method(Class, "initialize", private)]
fn initialize_class(vm: &mut Vm, class: Class, superclass: Option<Value>, block: Block) -> Result<Class> {
    check_uninitialized(vm, class)?;
    let superclass = superclass.map_or(Ok(vm.class(Builtin::Object)), |superclass| vm.expect_superclass(superclass))?;
    vm.check_inheritable(superclass)?;
    vm.set_superclass(class, superclass);
    vm.send(superclass.into(), sym!("inherited"), &[class.into()])?;
    initialize_module(vm, class.into(), block).map(|()| class)
}

fn is_initialized(vm: &Vm, class: Class) -> bool {
    class.superclass().is_some() || class == vm.class(Builtin::BasicObject)
}

fn check_uninitialized(vm: &Vm, class: Class) -> Result<()> {
    if is_initialized(vm, class) { Err(vm.error(Builtin::TypeError, "already initialized class")) } else { Ok(()) }
}

#[method(Class, "allocate")]
fn allocate(vm: &mut Vm, class: Class) -> Result<Value> {
    vm.allocate_instance(class)
}

#[method(Class, "superclass")]
fn superclass(vm: &Vm, class: Class) -> Result<Option<Class>> {
    if is_initialized(vm, class) {
        Ok(class.superclass())
    } else {
        Err(vm.error(Builtin::TypeError, "uninitialized class"))
    }
}

#[method(Class, "subclasses")]
fn subclasses(_: &Vm, class: Class) -> Vec<Class> {
    class.subclasses()
}

#[method(Class, "attached_object")]
fn attached_object(vm: &Vm, class: Class) -> Result<Value> {
    class
        .attached()
        .inspect(|&object| vm.expect_foreign(object))
        .ok_or_else(|| vm.error(Builtin::TypeError, format!("'{}' is not a singleton class", class.display_name(vm))))
}

#[method(Module, "singleton_class?")]
fn is_singleton_class(_: &Vm, module: Class) -> bool {
    module.attached().is_some()
}

#[method(Module, "name")]
fn name(vm: &Vm, module: Class) -> Option<Str> {
    module.name().map(|name| crate::strings::symbol::name(vm, name))
}

#[method(Module, "to_s", "inspect")]
fn to_s(vm: &mut Vm, module: Class) -> Result<Str> {
    if let Some(attached) = module.attached().filter(|attached| attached.as_class().is_some()) {
        let shown = vm.inspect_text(attached)?;
        return Ok(Str::new(vm, &format!("#<Class:{shown}>")));
    }
    Ok(module.name().filter(|_| module.refined().is_none()).map_or_else(
        || Str::new(vm, &module.display_name(vm)),
        |name| Str::from_bytes(vm, name.bytes(), name.encoding()),
    ))
}

#[method(Module, "set_temporary_name")]
fn set_temporary_name(vm: &Vm, module: Class, name: Nilable<Str>) -> Result<Class> {
    if module.permanent_name().is_some() {
        return Err(vm.error(Builtin::RuntimeError, "can't change permanent name"));
    }
    let name = name.0.map(|name| name.text(vm));
    match name.as_deref() {
        Some("") => return Err(vm.error(Builtin::ArgumentError, "empty class/module name")),
        Some(path)
            if path.strip_prefix("::").unwrap_or(path).split("::").all(|part| is_constant_name(part.as_bytes())) =>
        {
            return Err(
                vm.error(Builtin::ArgumentError, "the temporary name must not be a constant path to avoid confusion")
            );
        }
        _ => {}
    }
    rename(vm, module, name.as_deref(), &mut HashSet::new());
    Ok(module)
}

/// Gives a module a temporary name or none, and those inside it that have no permanent one a name to match.
fn rename(vm: &Vm, module: Class, name: Option<&str>, seen: &mut HashSet<Class>) {
    if module.permanent_name().is_some() || !seen.insert(module) {
        return;
    }
    module.set_temporary_name(vm, name.map(|name| vm.passing_name(name)));
    for (constant, inner) in module.own_constants().filter_map(|(name, inner)| Some((name, inner.value?.as_class()?))) {
        rename(vm, inner, name.map(|name| format!("{name}::{constant}")).as_deref(), seen);
    }
}

#[method(Module, "nesting", singleton, frame)]
fn nesting(vm: &Vm, _: Value) -> Vec<Class> {
    vm.caller_frame()
        .and_then(|frame| frame.ruby_code())
        .map(|code| code.nesting().modules().collect())
        .unwrap_or_default()
}

#[method(Module, "===", intrinsic = ModuleCaseEqual)]
fn case_equal(vm: &Vm, module: Class, object: Value) -> bool {
    vm.is_a(object, module)
}

#[method(Module, "<=>")]
fn compare(_: &Vm, module: Class, other: Value) -> Option<Ordering> {
    let other = other.as_class()?;
    if module == other {
        return Some(Ordering::Equal);
    }
    module.inherits(other).then_some(Ordering::Less).or_else(|| other.inherits(module).then_some(Ordering::Greater))
}

fn relation(vm: &Vm, module: Class, other: Value, holds: fn(Ordering) -> bool) -> Result<Option<bool>> {
    other.as_class().ok_or_else(|| vm.error(Builtin::TypeError, "compared with non class/module"))?;
    Ok(compare(vm, module, other).map(holds))
}

#[method(Module, "<")]
fn is_below(vm: &Vm, module: Class, other: Value) -> Result<Option<bool>> {
    relation(vm, module, other, Ordering::is_lt)
}

#[method(Module, "<=")]
fn is_at_or_below(vm: &Vm, module: Class, other: Value) -> Result<Option<bool>> {
    relation(vm, module, other, Ordering::is_le)
}

#[method(Module, ">")]
fn is_above(vm: &Vm, module: Class, other: Value) -> Result<Option<bool>> {
    relation(vm, module, other, Ordering::is_gt)
}

#[method(Module, ">=")]
fn is_at_or_above(vm: &Vm, module: Class, other: Value) -> Result<Option<bool>> {
    relation(vm, module, other, Ordering::is_ge)
}
