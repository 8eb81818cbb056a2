//! Global variables, and those that C keeps or computes.

use super::symbol::id_of;
use crate::boundary::call_in;
use crate::memory::{keep_forever, rb_gc_register_address, registered_variables};
use crate::prelude::*;
use boule_vm::global::read_only;

/// What stands behind one that C has defined.
#[derive(Trace)]
struct Hooks {
    #[plain]
    variable: *mut Value,
    #[plain]
    getter: Option<Function>,
    #[plain]
    setter: Option<Function>,
    is_read_only: bool,
}
record!(Hooks as "hooks of a global");

fn global_name(name: &CStr) -> Symbol {
    let bytes = name.to_bytes();
    Symbol::from_bytes(&[b"$", bytes.strip_prefix(b"$").unwrap_or(bytes)].concat(), Encoding::UTF_8)
}

fn hooks_of(vm: &mut Vm, name: Symbol) -> Result<Gc<Hooks>> {
    vm.convert(vm.field(vm.global_variable(name).into(), sym!("@__hooks")))
}

fn get(vm: &mut Vm, name: Symbol) -> Result<Value> {
    let hooks = hooks_of(vm, name)?;
    match hooks.getter {
        Some(getter) => call_in(vm, Scope::NONE, getter, [id_of(name), hooks.variable as u64]).map(Function::value_of),
        // SAFETY: it is null, or the extension's variable.
        None => Ok(unsafe { hooks.variable.as_ref() }.copied().unwrap_or(if hooks.is_read_only { FALSE } else { NIL })),
    }
}

fn set(vm: &mut Vm, name: Symbol, value: Value) -> Result<Value> {
    let hooks = hooks_of(vm, name)?;
    match hooks.setter {
        _ if hooks.is_read_only => _ = read_only(vm, name, value)?,
        Some(setter) => _ = call_in(vm, Scope::NONE, setter, [value.bits(), id_of(name), hooks.variable as u64])?,
        None if hooks.variable.is_null() => {}
        None => {
            // SAFETY: it is the extension's variable.
            unsafe { *hooks.variable = value };
            vm.note_foreign_write(registered_variables(vm));
        }
    }
    Ok(value)
}

fn define(vm: &Vm, name: &CStr, hooks: Hooks) {
    let name = global_name(name);
    rb_gc_register_address(vm, hooks.variable.cast());
    vm.define_global(&name.text(), Some(get), Some(set), NIL);
    vm.force_field(vm.global_variable(name).into(), sym!("@__hooks"), Gc::internal(vm, hooks).into());
    vm.globals_changed();
}

#[api]
fn rb_define_hooked_variable(
    vm: &Vm,
    name: &CStr,
    variable: *mut Value,
    getter: Option<Function>,
    setter: Option<Function>,
) {
    define(vm, name, Hooks { variable, getter, setter, is_read_only: false });
}

#[api]
fn rb_define_variable(vm: &Vm, name: &CStr, variable: *mut Value) {
    rb_define_hooked_variable(vm, name, variable, None, None);
}

#[api]
fn rb_define_readonly_variable(vm: &Vm, name: &CStr, variable: *mut Value) {
    define(vm, name, Hooks { variable, getter: None, setter: None, is_read_only: true });
}

#[api]
fn rb_define_virtual_variable(vm: &Vm, name: &CStr, getter: Option<Function>, setter: Option<Function>) {
    define(vm, name, Hooks { variable: std::ptr::null_mut(), getter, setter, is_read_only: setter.is_none() });
}

#[api]
fn rb_gvar_readonly_setter(vm: &mut Vm, value: Value, name: Symbol) -> Result<()> {
    read_only(vm, name, value).map(drop)
}

#[api]
fn rb_gvar_var_getter(_name: u64, variable: Out<Value>) -> Value {
    variable.get().unwrap_or(NIL)
}

#[api]
fn rb_gvar_var_setter(value: Value, _name: u64, variable: Out<Value>) {
    variable.set(value);
}

#[api]
fn rb_gv_get(vm: &mut Vm, name: &CStr) -> Result<Value> {
    vm.global(global_name(name))
}

#[api]
fn rb_gv_set(vm: &mut Vm, name: &CStr, value: Value) -> Result<Value> {
    vm.set_global(global_name(name), value).map(|()| value)
}

#[api]
fn rb_alias_variable(vm: &Vm, new: Symbol, old: Symbol) {
    vm.alias_global(new, old);
}

/// Where a core variable's value is, for the names that are variables in CRuby, such as `rb_stdout`. C may write there.
#[api]
fn boule_global(vm: &Vm, name: &CStr) -> *mut Value {
    let variable = vm.global_variable(global_name(name));
    crate::memory::rb_gc_writebarrier_unprotect(vm, variable.into());
    &raw mut variable.edit(vm).value
}

#[api]
fn rb_ruby_verbose_ptr(vm: &Vm) -> *mut Value {
    &raw mut vm.global_variable(sym!("$VERBOSE")).edit(vm).value
}

#[api]
fn rb_ruby_debug_ptr(vm: &Vm) -> *mut Value {
    boule_global(vm, c"$DEBUG")
}

#[api]
fn boule_default_separator(vm: &Vm) -> Value {
    keep_forever(vm, vm.interned_string(b"\n", Encoding::US_ASCII).into())
}

#[api]
fn rb_backref_get(vm: &Vm) -> Value {
    vm.last_match()
}

#[api]
fn rb_backref_set(vm: &Vm, found: Value) {
    vm.set_last_match(found);
}

#[api]
fn rb_lastline_get(vm: &Vm) -> Value {
    vm.last_line()
}

#[api]
fn rb_lastline_set(vm: &Vm, line: Value) {
    vm.set_last_line(line);
}

#[api]
fn rb_get_argv(vm: &mut Vm) -> Result<Value> {
    vm.global(sym!("$*"))
}

forward! {
    rb_f_global_variables() = "Kernel.global_variables";
    rb_f_trace_var(arguments: Args) = "Kernel.trace_var";
    rb_f_untrace_var(arguments: Args) = "Kernel.untrace_var";
}
