//! Classes and modules. Those that C defines by name last for good, since it keeps them in unmarked variables.

use super::constants::{Reach, find};
use super::symbol::named;
use crate::boundary::lasting_text;
use crate::memory::keep_forever;
use crate::prelude::*;

fn existing(vm: &mut Vm, outer: Class, name: Symbol, is_module: bool) -> Result<Option<Class>> {
    let reach = if outer == vm.class(Builtin::Object) { Reach::Inherited } else { Reach::Own };
    let Some(found) = find(vm, outer, name, reach)? else { return Ok(None) };
    keep_forever(vm, found).as_class().filter(|class| class.is_module() == is_module).map(Some).ok_or_else(|| {
        let (path, kind) = (vm.qualified_name(outer, name), if is_module { "module" } else { "class" });
        vm.error(Builtin::TypeError, format!("{path} is not a {kind} ({})", vm.class_name_of(found)))
    })
}

#[api]
fn rb_check_inheritable(vm: &Vm, superclass: Value) -> Result<Class> {
    let superclass = vm.expect_superclass(superclass)?;
    vm.check_inheritable(superclass).map(|()| superclass)
}

#[api]
fn rb_class_new(vm: &mut Vm, superclass: Value) -> Result<Class> {
    Ok(vm.new_class(Some(rb_check_inheritable(vm, superclass)?)))
}

#[api]
fn rb_define_class_id(vm: &mut Vm, _name: u64, superclass: Value) -> Result<Class> {
    rb_class_new(vm, if superclass == FALSE { vm.class(Builtin::Object).into() } else { superclass })
}

#[api]
fn rb_define_class_id_under(vm: &mut Vm, outer: Class, name: Symbol, superclass: Value) -> Result<Class> {
    let path = vm.qualified_name(outer, name);
    if let Some(class) = existing(vm, outer, name, false)? {
        let old = vm.value(class.superclass());
        if old == superclass {
            return Ok(class);
        }
        let detail = match outer == vm.class(Builtin::Object) {
            true => String::new(),
            false => format!(" ({} is given but was {})", vm.inspect_text(superclass)?, vm.inspect_text(old)?),
        };
        return Err(vm.error(Builtin::TypeError, format!("superclass mismatch for class {path}{detail}")));
    }
    if superclass == FALSE {
        return Err(vm.error(Builtin::ArgumentError, format!("no super class for '{path}'")));
    }
    let class = rb_class_new(vm, superclass)?;
    vm.assign_constant(outer, name, keep_forever(vm, class.into()))?;
    vm.send(superclass, sym!("inherited"), &[class.into()]).map(|_| class)
}

#[api]
pub fn rb_define_class_under(vm: &mut Vm, outer: Class, name: &CStr, superclass: Value) -> Result<Class> {
    rb_define_class_id_under(vm, outer, named(name), superclass)
}

#[api]
fn rb_define_class(vm: &mut Vm, name: &CStr, superclass: Value) -> Result<Class> {
    rb_define_class_under(vm, vm.class(Builtin::Object), name, superclass)
}

#[api(rb_define_module_id)]
fn rb_module_new(vm: &mut Vm) -> Class {
    vm.new_module(vm.class(Builtin::Module))
}

#[api]
fn rb_define_module_id_under(vm: &mut Vm, outer: Class, name: Symbol) -> Result<Class> {
    if let Some(module) = existing(vm, outer, name, true)? {
        return Ok(module);
    }
    let module = rb_module_new(vm);
    vm.assign_constant(outer, name, keep_forever(vm, module.into())).map(|()| module)
}

#[api]
fn rb_define_module_under(vm: &mut Vm, outer: Class, name: &CStr) -> Result<Class> {
    rb_define_module_id_under(vm, outer, named(name))
}

#[api]
fn rb_define_module(vm: &mut Vm, name: &CStr) -> Result<Class> {
    rb_define_module_under(vm, vm.class(Builtin::Object), name)
}

#[api]
fn rb_singleton_class(vm: &Vm, value: Value) -> Result<Class> {
    vm.singleton_class(value)
}

#[api]
fn rb_freeze_singleton_class(vm: &Vm, value: Value) {
    vm.existing_singleton_class(value).inspect(|singleton| singleton.value().freeze());
}

#[api]
fn rb_class_real(class: Value) -> Value {
    class.as_class().map_or(class, |class| class.real().into())
}

#[api]
fn rb_class_get_superclass(class: Value) -> Value {
    class.as_class().and_then(|class| class.superclass()).map_or(FALSE, Value::from)
}

#[api]
fn rb_class2name(vm: &Vm, class: Class) -> *const c_char {
    lasting_text(class.real().display_name(vm).as_bytes())
}

#[api]
fn rb_class_path(vm: &mut Vm, class: Class) -> Str {
    let anonymous = || Str::new(vm, &vm.default_to_s(class.into()));
    class.name().map_or_else(anonymous, |name| boule_core::strings::symbol::name(vm, name))
}

#[api]
fn rb_class_name(vm: &mut Vm, class: Class) -> Str {
    rb_class_path(vm, class.real())
}

#[api]
fn rb_set_class_path_string(vm: &Vm, class: Class, outer: Class, name: Str) {
    class.set_permanent_name(
        vm,
        Symbol::new(&vm.qualified_name(outer, Symbol::from_bytes(name.bytes(vm), name.encoding()))),
    );
}

#[api]
fn rb_set_class_path(vm: &Vm, class: Class, outer: Class, name: &CStr) {
    class.set_permanent_name(vm, Symbol::new(&vm.qualified_name(outer, named(name))));
}

#[api]
fn rb_include_module(vm: &mut Vm, target: Class, module: Class) -> Result<()> {
    boule_append_features(vm, module, target)
}

#[api]
fn rb_prepend_module(vm: &mut Vm, target: Class, module: Class) -> Result<()> {
    boule_prepend_features(vm, module, target)
}

#[api]
fn rb_extend_object(vm: &mut Vm, object: Value, module: Class) -> Result<()> {
    rb_include_module(vm, vm.singleton_class(object)?, module)
}

forward! {
    boule_append_features(module: Class, target: Class) -> () = "Module#append_features";
    boule_prepend_features(module: Class, target: Class) -> () = "Module#prepend_features";
    rb_mod_name | rb_class_path_cached(module: Class) = "Module#name";
    rb_class_superclass(class: Class) = "Class#superclass";
    rb_class_subclasses(class: Class) = "Class#subclasses";
    rb_class_descendants(class: Class);
    rb_class_attached_object(class: Class) = "Class#attached_object";
    rb_class_inherited_p(module: Class, other) = "Module#<=";
    rb_mod_ancestors(module: Class) = "Module#ancestors";
    rb_mod_included_modules(module: Class) = "Module#included_modules";
    rb_mod_include_p(module: Class, other) = "Module#include?";
    rb_class_instance_methods(arguments: Args, module: Class) = "Module#instance_methods";
    rb_class_public_instance_methods(arguments: Args, module: Class) = "Module#public_instance_methods";
    rb_class_protected_instance_methods(arguments: Args, module: Class) = "Module#protected_instance_methods";
    rb_class_private_instance_methods(arguments: Args, module: Class) = "Module#private_instance_methods";
}
