//! Constants by name.

use super::define::for_each_name;
use crate::protocol::caller::{deprecate, hide_native_frame, running_name};
use crate::protocol::names::{constant_name, is_constant};
use boule_vm::class::Constant;
use boule_vm::{Array, Builtin, Class, Rest, Result, Str, Symbol, Unwind, Validity, Value, Vm, method, sym};
use std::collections::HashSet;

/// Where the last name of a path was looked for, and the module that has it.
struct Search {
    scope: Class,
    name: Symbol,
    owner: Option<Class>,
}

/// The module to start from, the first name, and the others if there are any.
fn split_path(vm: &mut Vm, module: Class, path: Value) -> Result<(Class, Symbol, Option<Array>)> {
    let string: Str = vm.convert(path)?;
    if string.validity() == Validity::Broken {
        vm.symbol_for(string)?;
    }
    let path = string.bytes(vm);
    let (start, mut rest) = path.strip_prefix(b"::").map_or((module, path), |rest| (vm.class(Builtin::Object), rest));
    let (mut first, mut others) = (None, None);
    loop {
        let end = memchr::memmem::find(rest, b"::");
        let part = Some(&rest[..end.unwrap_or(rest.len())]).filter(|part| !part.is_empty()).unwrap_or(path);
        let name = constant_name(vm, module.into(), vm.passing_symbol(part, string.encoding())?)?;
        if first.is_some() {
            others.get_or_insert_with(|| Array::new(vm)).push(vm, name.into())?;
        }
        let first = *first.get_or_insert(name);
        let Some(end) = end else { return Ok((start, first, others)) };
        rest = &rest[end + 2..];
    }
}

/// Follows `A::B::C`. With `must_exist`, a missing module on the way goes to `const_missing`; without,
/// it ends the search.
fn search(vm: &mut Vm, module: Class, path: Value, inherited: Option<bool>, must_exist: bool) -> Result<Search> {
    let (start, name, inner_names) = match path.as_symbol() {
        Some(name) => (module, constant_name(vm, module.into(), name)?, None),
        None => split_path(vm, module, path)?,
    };
    let has_it = |owner: &Class| owner.own_constant(name).is_some();
    let among_ancestors = || {
        let from_object = vm.class(Builtin::Object).ancestors().filter(|_| start.is_module());
        start.ancestors().chain(from_object).find(has_it)
    };
    let owner = Some(start).filter(has_it).or_else(|| (inherited != Some(false)).then(among_ancestors)?);
    let mut found = Search { scope: start, name, owner };
    for name in inner_names.into_iter().flat_map(Array::iter).filter_map(Value::as_symbol) {
        if found.owner.is_none() && !must_exist {
            break;
        }
        let value = read(vm, &found)?;
        let Some(scope) = value.as_class() else {
            let shown = vm.inspect_text(value)?;
            return Err(vm.error(Builtin::TypeError, format!("{shown} does not refer to class/module")));
        };
        found = Search {
            scope,
            name,
            owner: vm.scoped_constant_owner(scope, name).filter(|&owner| inherited != Some(false) || owner == scope),
        };
    }
    Ok(found)
}

fn read(vm: &mut Vm, found: &Search) -> Result<Value> {
    match found.owner.map(|owner| vm.read_constant(owner, found.name)).transpose()?.flatten() {
        Some(value) => Ok(value),
        None => vm.send(found.scope.into(), sym!("const_missing"), &[found.name.into()]),
    }
}

#[method(Module, "const_get")]
fn get(vm: &mut Vm, module: Class, path: Value, inherited: Option<bool>) -> Result<Value> {
    if let Some(name) = path.as_symbol()
        && let Some(Constant { value: Some(value), deprecated: false, .. }) = module.own_constant(name)
        && is_constant(name)
    {
        return vm.check_constant_read(module, name, value).map(|()| value);
    }
    let found = search(vm, module, path, inherited, true)?;
    read(vm, &found)
}

#[method(Module, "const_defined?")]
fn is_defined(vm: &mut Vm, module: Class, path: Value, inherited: Option<bool>) -> Result<bool> {
    let found = search(vm, module, path, inherited, false)?;
    found.owner.map_or(Ok(false), |owner| vm.has_constant(owner, found.name))
}

#[method(Module, "const_source_location")]
fn source_location(vm: &mut Vm, module: Class, path: Value, inherited: Option<bool>) -> Result<Option<Vec<Value>>> {
    let found = search(vm, module, path, inherited, false)?;
    let location =
        found.owner.and_then(|owner| owner.own_constant(found.name).map(|constant| vm.constant_location(constant)));
    Ok(location
        .map(|location| location.into_iter().flat_map(|(file, line)| [vm.value(&*file.text()), line.into()]).collect()))
}

#[method(Module, "const_set")]
fn set(vm: &mut Vm, module: Class, name: Symbol, value: Value) -> Result<Value> {
    vm.assign_constant(module, constant_name(vm, module.into(), name)?, value).map(|()| value)
}

#[method(Module, "const_missing")]
fn missing(vm: &mut Vm, module: Class, name: Symbol) -> Result<()> {
    hide_native_frame(vm);
    Err(match vm.scoped_constant_owner(module, name).filter(|owner| owner.has_private_constant(name)) {
        Some(owner) => vm.private_constant_error(owner, name),
        None => {
            let is_top = module == vm.class(Builtin::Object);
            let scope = if is_top {
                String::new()
            } else {
                vm.reported_name_by(module, &[sym!("name"), sym!("inspect")])? + "::"
            };
            vm.name_error(Builtin::NameError, format!("uninitialized constant {scope}{name}"), name, module.into())
        }
    })
}

#[method(Module, "constants")]
fn constants(vm: &Vm, module: Class, inherited: Option<bool>) -> Vec<Symbol> {
    let object = vm.class(Builtin::Object);
    let ancestors = module
        .ancestors()
        .take_while(|&ancestor| ancestor != object || module == object)
        .filter(|_| inherited != Some(false));
    let (mut seen, mut names) = (HashSet::new(), Vec::new());
    for owner in [module].into_iter().chain(ancestors) {
        names.extend(
            owner
                .own_constants()
                .filter(|&(name, constant)| seen.insert(name) && !constant.private)
                .map(|(name, _)| name),
        );
    }
    names
}

/// `Module.constants` lists those that the caller can see.
#[method(Module, "constants", singleton, frame)]
fn constants_in_scope(vm: &Vm, module: Class, inherited: Option<bool>) -> Vec<Symbol> {
    if inherited.is_some() || module != vm.class(Builtin::Module) {
        return constants(vm, module, inherited);
    }
    let mut seen = HashSet::new();
    let scopes = super::nesting(vm, module.into()).into_iter().chain([vm.class(Builtin::Object)]);
    scopes.flat_map(|scope| constants(vm, scope, None)).filter(|&name| seen.insert(name)).collect()
}

fn not_defined(vm: &Vm, module: Class, name: Symbol) -> Unwind {
    vm.name_error(
        Builtin::NameError,
        format!("constant {}::{name} not defined", module.display_name(vm)),
        name,
        module.into(),
    )
}

#[method(Module, "remove_const", private, mutates)]
fn remove(vm: &mut Vm, module: Class, name: Symbol) -> Result<Option<Value>> {
    if !is_constant(name) {
        return Err(vm.name_error(
            Builtin::NameError,
            format!("'{name}' is not allowed as a constant name"),
            name,
            module.into(),
        ));
    }
    let removed = vm.remove_constant(module, name).ok_or_else(|| match vm.scoped_constant_owner(module, name) {
        Some(_) => vm.name_error(
            Builtin::NameError,
            format!("cannot remove {}::{name}", module.display_name(vm)),
            name,
            module.into(),
        ),
        None => not_defined(vm, module, name),
    })?;
    if removed.deprecated {
        warn_deprecated(vm, module, name)?;
    }
    Ok(removed.value)
}

fn change_each(vm: &mut Vm, module: Class, names: &[Value], change: fn(&mut Constant)) -> Result<()> {
    if names.is_empty() && vm.is_verbose() {
        vm.warn(format!("{} with no argument is just ignored", running_name(vm)))?;
    }
    for_each_name(vm, names, |vm, name| {
        let mut constant = module.own_constant(name).ok_or_else(|| not_defined(vm, module, name))?;
        change(&mut constant);
        vm.store_constant(module, name, constant);
        Ok(())
    })
}

#[method(Module, "private_constant", mutates)]
fn private_constant(vm: &mut Vm, module: Class, names: Rest<'_>) -> Result<Class> {
    change_each(vm, module, &names, |constant| constant.private = true).map(|()| module)
}

#[method(Module, "public_constant", mutates)]
fn public_constant(vm: &mut Vm, module: Class, names: Rest<'_>) -> Result<Class> {
    change_each(vm, module, &names, |constant| constant.private = false).map(|()| module)
}

#[method(Module, "deprecate_constant", mutates)]
fn deprecate_constant(vm: &mut Vm, module: Class, names: Rest<'_>) -> Result<Class> {
    change_each(vm, module, &names, |constant| constant.deprecated = true).map(|()| module)
}

#[method(Module, "__warn_deprecated")]
fn warn_deprecated(vm: &mut Vm, module: Class, name: Symbol) -> Result<()> {
    let scope = if module == vm.class(Builtin::Object) { String::new() } else { module.display_name(vm) };
    deprecate(vm, &format!("constant {scope}::{name} is deprecated"))
}
