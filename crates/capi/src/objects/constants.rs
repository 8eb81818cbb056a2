//! Constants. C sees private ones, and may use any name.

use super::symbol::named;
use crate::memory::keep_forever;
use crate::prelude::*;
use boule_core::protocol::names::is_constant_name;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Own,
    /// Its ancestors, less `Object`.
    Inherited,
    Everywhere,
}

fn places(vm: &Vm, scope: Class, reach: Reach) -> impl Iterator<Item = Class> + use<> {
    let object = vm.class(Builtin::Object);
    let is_reached = move |&module: &Class| reach == Reach::Everywhere || reach == Reach::Inherited && module != object;
    let top = object.ancestors().filter(move |_| reach == Reach::Everywhere && scope.is_module());
    [scope].into_iter().chain(scope.ancestors().filter(is_reached)).chain(top)
}

/// After any autoload.
pub fn find(vm: &mut Vm, scope: Class, name: Symbol, reach: Reach) -> Result<Option<Value>> {
    for owner in places(vm, scope, reach).filter(|owner| owner.own_constant(name).is_some()) {
        if let Some(value) = vm.read_constant(owner, name)? {
            return Ok(Some(value));
        }
    }
    Ok(None)
}

fn get(vm: &mut Vm, scope: Class, name: Symbol, reach: Reach) -> Result<Value> {
    let value = find(vm, scope, name, reach)?;
    value.map_or_else(|| vm.send(scope.into(), sym!("const_missing"), &[name.into()]), Ok)
}

/// CRuby gives `Qtrue` for an `int`, and some extensions return it as it is.
fn is_defined(vm: &Vm, scope: Class, name: Symbol, reach: Reach) -> Value {
    let is_there = |constant: boule_vm::class::Constant| {
        constant.value.or(vm.early_value(constant)).is_some() || constant.autoload.is_some() && !vm.is_loader(constant)
    };
    places(vm, scope, reach).any(|owner| owner.own_constant(name).is_some_and(is_there)).into()
}

#[api]
fn rb_const_get(vm: &mut Vm, scope: Class, name: Symbol) -> Result<Value> {
    get(vm, scope, name, Reach::Everywhere)
}

#[api]
fn rb_const_get_from(vm: &mut Vm, scope: Class, name: Symbol) -> Result<Value> {
    get(vm, scope, name, Reach::Inherited)
}

#[api]
fn rb_const_get_at(vm: &mut Vm, scope: Class, name: Symbol) -> Result<Value> {
    get(vm, scope, name, Reach::Own)
}

#[api]
fn rb_const_defined(vm: &Vm, scope: Class, name: Symbol) -> Value {
    is_defined(vm, scope, name, Reach::Everywhere)
}

#[api]
fn rb_const_defined_from(vm: &Vm, scope: Class, name: Symbol) -> Value {
    is_defined(vm, scope, name, Reach::Inherited)
}

#[api]
fn rb_const_defined_at(vm: &Vm, scope: Class, name: Symbol) -> Value {
    is_defined(vm, scope, name, Reach::Own)
}

#[api]
fn rb_const_set(vm: &mut Vm, scope: Class, name: Symbol, value: Value) -> Result<()> {
    vm.assign_constant(scope, name, value)
}

#[api]
fn rb_define_const(vm: &mut Vm, scope: Class, name: &CStr, value: Value) -> Result<()> {
    if !is_constant_name(name.to_bytes()) {
        vm.warn(format!("rb_define_const: invalid name '{}' for constant", name.to_string_lossy()))?;
    }
    vm.assign_constant(scope, named(name), keep_forever(vm, value))
}

#[api]
fn rb_define_global_const(vm: &mut Vm, name: &CStr, value: Value) -> Result<()> {
    rb_define_const(vm, vm.class(Builtin::Object), name, value)
}

#[api]
fn rb_path_to_class(vm: &mut Vm, path: Str) -> Result<Class> {
    let (text, encoding) = (path.bytes(vm).to_vec(), path.encoding());
    let shown = |end: usize| String::from_utf8_lossy(&text[..end]);
    if text.is_empty() || text[0] == b'#' {
        return Err(vm.error(Builtin::ArgumentError, format!("can't retrieve anonymous class {}", shown(text.len()))));
    }
    let (mut scope, mut start) = (vm.class(Builtin::Object), 0);
    for end in memchr::memmem::find_iter(&text, "::").chain([text.len()]) {
        let reach = if start == 0 { Reach::Inherited } else { Reach::Own };
        let found =
            Symbol::existing(&text[start..end], encoding).map_or(Ok(None), |name| find(vm, scope, name, reach))?;
        start = text.len().min(end + 2);
        let found = found
            .ok_or_else(|| vm.error(Builtin::ArgumentError, format!("undefined class/module {}", shown(start))))?;
        let not_module =
            || vm.error(Builtin::TypeError, format!("{} does not refer to class/module", shown(text.len())));
        scope = found.as_class().ok_or_else(not_module)?;
    }
    Ok(scope)
}

#[api]
fn rb_path2class(vm: &mut Vm, path: &CStr) -> Result<Class> {
    rb_path_to_class(vm, Str::from_bytes(vm, path.to_bytes(), Encoding::UTF_8))
}

/// Constants are cached by name, and every change of one is seen already.
#[api(rb_clear_constant_cache)]
fn rb_clear_constant_cache_for_id(_name: u64) {}

forward! {
    rb_deprecate_constant(module: Class, name: &CStr) -> () = "Module#deprecate_constant";
    rb_const_remove(module: Class, name: Symbol) = "Module#remove_const";
    rb_mod_remove_const(module: Class, name) = "Module#remove_const";
    rb_mod_constants(arguments: Args, module: Class) = "Module#constants";
    rb_autoload_p(module: Class, name: Symbol) = "Module#autoload?";
    rb_autoload_load(module: Class, name: Symbol);
}
