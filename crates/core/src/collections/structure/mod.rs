//! Struct and Data. An instance is an ordinary object with one hidden field for each member.

mod access;
mod define;
mod initialize;

pub use define::{equip, member_names};

use crate::protocol::names::is_identifier;
use crate::protocol::recursion::guard_inspection;
use crate::strings::string::append_inspected;
use boule_vm::class::Members;
use boule_vm::{Array, Builtin, Hash, Result, Str, Symbol, Value, Vm, method, sym};

fn members_of(vm: &Vm, instance: Value) -> Result<Members> {
    vm.real_class_of(instance).members.get().ok_or_else(|| vm.error(Builtin::TypeError, "uninitialized struct"))
}

fn member_at(vm: &Vm, instance: Value, members: Members, index: usize) -> (Symbol, Value) {
    (members.names[index], vm.field(instance, members.fields[index]))
}

#[method(Struct, "to_a", "values", "deconstruct", "__values")]
#[method(Data, "deconstruct", "__values")]
pub fn values(vm: &Vm, instance: Value) -> Result<Array> {
    let fields = members_of(vm, instance)?.fields;
    let values = Array::with_capacity(vm, fields.len())?;
    fields.iter().try_for_each(|&field| values.push(vm, vm.field(instance, field)))?;
    Ok(values)
}

#[method(Struct, "members", "__members")]
#[method(Data, "members")]
fn members(vm: &Vm, instance: Value) -> Result<Vec<Symbol>> {
    Ok(members_of(vm, instance)?.names.to_vec())
}

#[method(Struct, "__hash_of_members")]
#[method(Data, "__hash_of_members")]
fn hash_of_members(vm: &mut Vm, instance: Value) -> Result<Hash> {
    let members = members_of(vm, instance)?;
    let hash = Hash::with_capacity(vm, members.names.len())?;
    for index in 0..members.names.len() {
        let (name, value) = member_at(vm, instance, members, index);
        hash.insert(vm, name.into(), value)?;
    }
    Ok(hash)
}

fn all_match(
    vm: &mut Vm,
    name: Symbol,
    [left, right]: [Value; 2],
    matches: fn(&mut Vm, Value, Value) -> Result<bool>,
) -> Result<bool> {
    if left == right || vm.real_class_of(left) != vm.real_class_of(right) {
        return Ok(left == right);
    }
    let fields = members_of(vm, left)?.fields;
    let compare = |vm: &mut Vm| {
        for &field in fields {
            if !matches(vm, vm.field(left, field), vm.field(right, field))? {
                return Ok(false);
            }
        }
        Ok(true)
    };
    Ok(vm.guard_recursion(name, left, right, compare)?.unwrap_or(true))
}

#[method(Struct, "==")]
#[method(Data, "==")]
fn equal(vm: &mut Vm, instance: Value, other: Value) -> Result<bool> {
    all_match(vm, sym!("=="), [instance, other], Vm::equal)
}

#[method(Struct, "eql?")]
#[method(Data, "eql?")]
fn is_eql(vm: &mut Vm, instance: Value, other: Value) -> Result<bool> {
    all_match(vm, sym!("eql?"), [instance, other], Vm::keys_match)
}

#[method(Struct, "inspect", "to_s")]
#[method(Data, "inspect", "to_s")]
fn inspect(vm: &mut Vm, instance: Value) -> Result<Str> {
    let (members, class_name) = (members_of(vm, instance)?, vm.class_name_of(instance));
    let shown_name = if class_name.starts_with('#') { "" } else { &class_name };
    let opening = if members.is_data { "#<data " } else { "#<struct " };
    let output = Str::new(vm, &format!("{opening}{shown_name}"));
    let listed = guard_inspection(vm, instance, |vm| {
        (0..members.names.len()).try_for_each(|index| {
            let (name, value) = member_at(vm, instance, members, index);
            output.append(vm, if index > 0 { b", " } else { &b" "[..shown_name.len().min(1)] })?;
            if is_identifier(name.bytes()) {
                output.append(vm, name.bytes())?;
            } else {
                append_inspected(vm, output, name.into(), false)?;
            }
            output.append(vm, b"=")?;
            append_inspected(vm, output, value, false)
        })
    })?;
    match listed {
        Some(()) => output.append(vm, b">").map(|()| output),
        None => Ok(Str::new(vm, &format!("{opening}{class_name}:...>"))),
    }
}
