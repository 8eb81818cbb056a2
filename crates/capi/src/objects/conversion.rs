//! Ruby's conversions between types.

use super::flags::{T_DATA, boule_type};
use super::symbol::named;
use crate::prelude::*;

fn mismatch(vm: &Vm, value: Value, target: &CStr, method: &CStr, result: Value) -> Unwind {
    let [class, given] = [value, result].map(|value| vm.class_name_of(value));
    let [target, method] = [target, method].map(CStr::to_string_lossy);
    vm.error(Builtin::TypeError, format!("can't convert {class} to {target} ({class}#{method} gives {given})"))
}

#[api]
fn rb_convert_type(vm: &mut Vm, value: Value, kind: i32, target: &CStr, method: &CStr) -> Result<Value> {
    if boule_type(value) == kind {
        return Ok(value);
    }
    let Some(result) = vm.try_send(value, named(method), &[])? else {
        // Nothing is of this type, so this only raises the error for a missing method.
        return vm.convert_by(value, &target.to_string_lossy(), named(method), |_| None);
    };
    if boule_type(result) == kind { Ok(result) } else { Err(mismatch(vm, value, target, method, result)) }
}

#[api]
fn rb_check_convert_type(vm: &mut Vm, value: Value, kind: i32, target: &CStr, method: &CStr) -> Result<Value> {
    if boule_type(value) == kind && kind != T_DATA {
        return Ok(value);
    }
    let result = vm.try_send(value, named(method), &[])?.unwrap_or(NIL);
    if result.is_nil() || boule_type(result) == kind {
        Ok(result)
    } else {
        Err(mismatch(vm, value, target, method, result))
    }
}

#[api]
fn rb_check_to_integer(vm: &mut Vm, value: Value, method: &CStr) -> Result<Value> {
    let result = if value.is_integer() { Some(value) } else { vm.try_send(value, named(method), &[])? };
    Ok(result.filter(|result| result.is_integer()).unwrap_or(NIL))
}

#[api]
fn rb_check_to_int(vm: &mut Vm, value: Value) -> Result<Value> {
    rb_check_to_integer(vm, value, c"to_int")
}

#[api]
fn rb_to_int(vm: &mut Vm, value: Value) -> Result<Value> {
    vm.to_integer(value)
}

#[api]
fn rb_check_array_type(vm: &mut Vm, value: Value) -> Result<Value> {
    vm.try_to_array(value).map(|array| vm.value(array))
}

#[api]
fn rb_check_string_type(vm: &mut Vm, value: Value) -> Result<Value> {
    vm.try_to_string(value).map(|string| vm.value(string))
}

#[api]
fn rb_check_hash_type(vm: &mut Vm, value: Value) -> Result<Value> {
    vm.try_to_hash(value).map(|hash| vm.value(hash))
}

#[api]
fn rb_ary_to_ary(vm: &mut Vm, value: Value) -> Result<Array> {
    Ok(vm.try_to_array(value)?.unwrap_or_else(|| Array::from_slice(vm, &[value])))
}

#[boule_vm::method(Boule::Extensions, "__to_string", singleton)]
fn to_string(_: &Vm, _: Value, string: Str) -> Str {
    string
}

#[api]
fn rb_str_to_str(vm: &mut Vm, value: Value) -> Result<Str> {
    vm.convert(value)
}

forward! {
    rb_Array(object) = "Kernel.Array";
    rb_Float(object) = "Kernel.Float";
    rb_Hash(object) = "Kernel.Hash";
    rb_Integer(object) = "Kernel.Integer";
    rb_String(object) = "Kernel.String";
    rb_to_float(object);
    rb_check_to_float(object);
}
