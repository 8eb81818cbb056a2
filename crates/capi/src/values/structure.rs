//! Struct and Data.

use crate::boundary::glue;
use crate::memory::keep_forever;
use crate::objects::methods::rb_define_alloc_func;
use crate::objects::modules::rb_define_class_under;
use crate::prelude::*;
use boule_core::collections::structure::{equip, member_names};
use boule_vm::class::Members;

#[api]
fn boule_define_struct(vm: &mut Vm, outer: Value, name: Option<&CStr>, members: Array) -> Result<Value> {
    let Some((outer, name)) = outer.as_class().zip(name) else {
        let name = vm.value(name.map(|name| Str::from_bytes(vm, name.to_bytes(), Encoding::UTF_8)));
        return glue(vm, sym!("__new_struct"), &[name, members.into()]).map(|class| keep_forever(vm, class));
    };
    let names = member_names(vm, &members.iter().collect::<Vec<_>>())?;
    let class = rb_define_class_under(vm, outer, name, vm.class(Builtin::Struct).into())?;
    equip(vm, class, &names, false, None).map(|()| class.into())
}

#[api]
fn boule_define_bare_struct(
    vm: &mut Vm,
    outer: Value,
    name: Option<&CStr>,
    parent: Class,
    allocator: Option<Function>,
    members: Array,
) -> Result<Class> {
    let class = match name {
        Some(name) => {
            rb_define_class_under(vm, outer.as_class().unwrap_or(vm.class(Builtin::Object)), name, parent.into())?
        }
        None => vm.new_class(Some(parent)),
    };
    vm.set_members(class, &members.iter().filter_map(Value::as_symbol).collect::<Vec<_>>(), false, None);
    allocator.map_or(Ok(()), |_| rb_define_alloc_func(vm, class, allocator)).map(|()| class)
}

fn members_of(vm: &Vm, class: Class) -> Result<Members> {
    class.members.get().ok_or_else(|| vm.error(Builtin::TypeError, "uninitialized struct"))
}

#[api]
fn rb_struct_s_members(vm: &mut Vm, class: Class) -> Result<Value> {
    Ok(vm.value(members_of(vm, class)?.names.to_vec()))
}

#[api]
fn rb_struct_members(vm: &mut Vm, instance: Value) -> Result<Value> {
    rb_struct_s_members(vm, vm.real_class_of(instance))
}

/// A Range is a struct to C.
fn fields_of(vm: &Vm, instance: Value) -> Result<Vec<Symbol>> {
    if vm.as_range(instance).is_some() {
        return Ok(boule_vm::object::RangeParts::field_names().into());
    }
    Ok(members_of(vm, vm.real_class_of(instance))?.fields.into())
}

#[api]
fn rb_struct_size(vm: &Vm, instance: Value) -> Result<Value> {
    Ok(vm.value(fields_of(vm, instance)?.len()))
}

fn field_named(vm: &Vm, instance: Value, name: Symbol) -> Result<Option<Symbol>> {
    let members = members_of(vm, vm.real_class_of(instance))?;
    Ok(members.names.iter().position(|&member| member == name).map(|index| members.fields[index]))
}

fn field_at(vm: &mut Vm, instance: Value, key: Value) -> Result<Symbol> {
    if key.is_symbol() || key.as_string().is_some() {
        let name = vm.convert(key)?;
        let missing = || vm.name_error(Builtin::NameError, format!("no member '{name}' in struct"), name, instance);
        return field_named(vm, instance, name)?.ok_or_else(missing);
    }
    let (index, fields): (i64, _) = (vm.convert(key)?, fields_of(vm, instance)?);
    let place = usize::try_from(if index < 0 { index + fields.len() as i64 } else { index }).ok();
    place.and_then(|place| fields.get(place).copied()).ok_or_else(|| {
        let side = if index < 0 { "small" } else { "large" };
        vm.error(Builtin::IndexError, format!("offset {index} too {side} for struct(size:{})", fields.len()))
    })
}

#[api]
fn rb_struct_aref(vm: &mut Vm, instance: Value, key: Value) -> Result<Value> {
    field_at(vm, instance, key).map(|field| vm.field(instance, field))
}

#[api]
fn rb_struct_aset(vm: &mut Vm, instance: Value, key: Value, value: Value) -> Result<Value> {
    field_at(vm, instance, key).and_then(|field| vm.set_field(instance, field, value)).map(|()| value)
}

#[api]
fn rb_struct_getmember(vm: &Vm, instance: Value, name: Symbol) -> Result<Value> {
    let missing = || vm.name_error(Builtin::NameError, format!("'{name}' is not a struct member"), name, instance);
    Ok(vm.field(instance, field_named(vm, instance, name)?.ok_or_else(missing)?))
}

#[api]
fn rb_struct_initialize(vm: &mut Vm, instance: Value, values: Array) -> Result<Value> {
    let members = members_of(vm, vm.real_class_of(instance))?;
    vm.check_frozen(instance)?;
    if values.len() > members.names.len() {
        return Err(vm.error(Builtin::ArgumentError, "struct size differs"));
    }
    vm.initialize_members(instance, members, values.as_slice(vm));
    if members.is_data {
        instance.freeze();
    }
    Ok(NIL)
}

#[api]
fn rb_struct_alloc(vm: &mut Vm, class: Class, values: Array) -> Result<Value> {
    let instance = vm.allocate_instance(class)?;
    rb_struct_initialize(vm, instance, values).map(|_| instance)
}

forward! {
    boule_define_data(parent, members);
}
