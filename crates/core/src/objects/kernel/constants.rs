//! `nil`, `true` and `false`.

use crate::strings::symbol;
use boule_vm::class::Definition;
use boule_vm::{Array, Builtin, Encoding, Hash, Result, Str, Value, Vm, method, setup, sym};

setup!(undefine_new);

fn undefine_new(vm: &mut Vm) -> Result<()> {
    for class in [
        Builtin::NilClass,
        Builtin::TrueClass,
        Builtin::FalseClass,
        Builtin::Symbol,
        Builtin::Method,
        Builtin::UnboundMethod,
        Builtin::Binding,
    ] {
        vm.set_definition(vm.singleton_class(vm.class(class).into())?, sym!("new"), Some(Definition::Undefined));
    }
    Ok(())
}

#[method(NilClass, "to_s")]
fn nil_to_s(vm: &Vm, _: Value) -> Str {
    symbol::name(vm, sym!(""))
}

#[method(NilClass, "inspect")]
fn nil_inspect(vm: &Vm, _: Value) -> Str {
    Str::from_bytes(vm, b"nil", Encoding::US_ASCII)
}

#[method(NilClass, "to_a")]
fn nil_to_a(vm: &Vm, _: Value) -> Array {
    Array::new(vm)
}

#[method(NilClass, "to_h")]
fn nil_to_h(vm: &Vm, _: Value) -> Hash {
    Hash::new(vm)
}

#[method(NilClass, "to_i")]
fn nil_to_i(_: &Vm, _: Value) -> i64 {
    0
}

#[method(NilClass, "to_f")]
fn nil_to_f(_: &Vm, _: Value) -> f64 {
    0.0
}

#[method(NilClass, "=~")]
fn nil_match(_: &Vm, _: Value, _: Value) {}

#[method(TrueClass, "to_s", "inspect")]
#[method(FalseClass, "to_s", "inspect")]
fn boolean_to_s(vm: &Vm, boolean: bool) -> Str {
    symbol::name(vm, if boolean { sym!("true") } else { sym!("false") })
}

#[method(NilClass, "&")]
#[method(TrueClass, "&")]
#[method(FalseClass, "&")]
fn and(_: &Vm, left: bool, right: bool) -> bool {
    left & right
}

#[method(TrueClass, "|")]
fn or(_: &Vm, left: bool, right: bool) -> bool {
    left | right
}

#[method(NilClass, "^", "|")]
#[method(TrueClass, "^")]
#[method(FalseClass, "^", "|")]
fn exclusive_or(_: &Vm, left: bool, right: bool) -> bool {
    left ^ right
}
