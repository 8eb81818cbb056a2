//! Defining, aliasing and removing methods by name.

use super::visibility::default_visibility;
use crate::objects::callable;
use crate::objects::callable::method::entry_of;
use crate::protocol::caller::{deprecate, expect_block};
use crate::protocol::names::{is_identifier, readable};
use boule_vm::class::{Body, Definition, Method};
use boule_vm::operation::DefaultVisibility;
use boule_vm::{Block, Builtin, Class, Rest, Result, Symbol, Value, Vm, method};

fn define_attributes(vm: &mut Vm, owner: Class, names: &[Value], readers: bool, writers: bool) -> Result<Vec<Symbol>> {
    let default = DefaultVisibility { module_function: false, ..default_visibility(vm, owner) };
    let location = vm.definition_location();
    let mut defined = Vec::new();
    for &name in names {
        let name = vm.convert::<Symbol>(name)?.pinned();
        if !is_identifier(name.bytes()) {
            return Err(vm.name_error(
                Builtin::NameError,
                format!("invalid attribute name '{name}'"),
                name,
                owner.into(),
            ));
        }
        let affixed = |before: &[u8], after: &[u8]| {
            Symbol::intern(&[before, name.bytes(), after].concat(), name.encoding(), name.is_hidden())
        };
        let field = affixed(b"@", b"");
        let accessors = [
            readers.then_some((name, Body::Reader(field))),
            writers.then(|| (affixed(b"", b"="), Body::Writer(field))),
        ];
        for (name, body) in accessors.into_iter().flatten() {
            vm.add_method(owner, name, Method { location, ..Method::new(name, owner, body) }, default)?;
            defined.push(name);
        }
    }
    Ok(defined)
}

#[method(Module, "attr_reader", frame)]
fn attr_reader(vm: &mut Vm, module: Class, names: Rest<'_>) -> Result<Vec<Symbol>> {
    define_attributes(vm, module, &names, true, false)
}

#[method(Module, "attr_writer", frame)]
fn attr_writer(vm: &mut Vm, module: Class, names: Rest<'_>) -> Result<Vec<Symbol>> {
    define_attributes(vm, module, &names, false, true)
}

#[method(Module, "attr_accessor", frame)]
fn attr_accessor(vm: &mut Vm, module: Class, names: Rest<'_>) -> Result<Vec<Symbol>> {
    define_attributes(vm, module, &names, true, true)
}

#[method(Module, "attr", frame)]
fn attr(vm: &mut Vm, module: Class, names: Rest<'_>) -> Result<Vec<Symbol>> {
    let [name, writable @ (boule_vm::TRUE | boule_vm::FALSE)] = *names else { return attr_reader(vm, module, names) };
    deprecate(vm, "optional boolean argument is obsoleted")?;
    define_attributes(vm, module, &[name], true, writable.is_truthy())
}

fn method_from(vm: &Vm, owner: Class, name: Symbol, source: Option<Value>, block: Block) -> Result<Method> {
    let source = source.map_or_else(|| expect_block(vm, block).map(Value::from), Ok)?;
    if let Some(closure) = source.as_proc() {
        return Ok(Method::new(name, owner, Body::Proc(closure)));
    }
    let entry = entry_of(source).ok_or_else(|| {
        let given = vm.class_name_of(source);
        vm.error(Builtin::TypeError, format!("wrong argument type {given} (expected Proc/Method/UnboundMethod)"))
    })?;
    let Some(method) = entry.method else {
        return Ok(Method::new(name, owner, Body::Proc(crate::objects::callable::method::to_proc(vm, source))));
    };
    if !entry.found_in.is_module() && !owner.inherits(entry.found_in) {
        return Err(vm.error(
            Builtin::TypeError,
            match entry.found_in.attached() {
                Some(_) => "can't bind singleton method to a different class".into(),
                None => format!("bind argument must be a subclass of {}", entry.found_in.display_name(vm)),
            },
        ));
    }
    Ok(Method { owner, ..(*method).clone() })
}

#[method(Module, "define_method", frame)]
fn define_method(vm: &mut Vm, module: Class, name: Symbol, source: Option<Value>, block: Block) -> Result<Symbol> {
    let method = method_from(vm, module, name, source, block)?;
    vm.add_method(module, name, method, default_visibility(vm, module)).map(|()| name)
}

#[method(Kernel, "define_singleton_method")]
fn define_singleton_method(
    vm: &mut Vm,
    object: Value,
    name: Symbol,
    source: Option<Value>,
    block: Block,
) -> Result<Symbol> {
    let owner = vm.singleton_class(object)?;
    let method = method_from(vm, owner, name, source, block)?;
    vm.add_method(owner, name, method, DefaultVisibility::default()).map(|()| name)
}

#[method(Module, "alias_method")]
fn alias_method(vm: &mut Vm, module: Class, new: Symbol, old: Symbol) -> Result<Symbol> {
    vm.alias_method(module, new, old).map(|()| new)
}

/// Converts each name just before it is used.
pub fn for_each_name(
    vm: &mut Vm,
    names: &[Value],
    mut action: impl FnMut(&mut Vm, Symbol) -> Result<()>,
) -> Result<()> {
    names.iter().try_for_each(|&name| vm.convert(name).and_then(|name| action(vm, name)))
}

#[method(Module, "remove_method")]
fn remove_method(vm: &mut Vm, module: Class, names: Rest<'_>) -> Result<Class> {
    for_each_name(vm, &names, |vm, name| vm.remove_method(module, name)).map(|()| module)
}

#[method(Module, "undef_method")]
fn undef_method(vm: &mut Vm, module: Class, names: Rest<'_>) -> Result<Class> {
    for_each_name(vm, &names, |vm, name| vm.undefine_method(module, name)).map(|()| module)
}

#[method(Module, "ruby2_keywords", private, mutates)]
fn ruby2_keywords(vm: &mut Vm, module: Class, names: Rest<'_>) -> Result<()> {
    vm.check_arity(names.len(), 1, usize::MAX)?;
    for_each_name(vm, &names, |vm, name| {
        vm.existing_method(module, name)?;
        let definition = module.own_definition(name);
        let problem = match definition {
            Some(Definition::Method(method, _)) => match method.code(vm) {
                Some(code) if callable::flag_ruby2_keywords(code) => {
                    // Call sites that have bound arguments for it must look again.
                    vm.set_definition(module, name, definition);
                    return Ok(());
                }
                Some(_) => "method accepts keywords or post arguments or method does not accept argument splat",
                None => "method not defined in Ruby",
            },
            _ => "can only set in method defining module",
        };
        vm.warn(format!("Skipping set of ruby2_keywords flag for {} ({problem})", readable(name)))
    })
}
