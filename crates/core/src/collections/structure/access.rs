//! Reaching members by name or position.

use super::{hash_of_members, members_of};
use boule_vm::class::Members;
use boule_vm::{Builtin, Hash, NIL, Result, Symbol, Value, Vm, method, sym};

fn is_name(key: Value) -> bool {
    key.is_symbol() || key.as_string().is_some()
}

/// Data takes for a name whatever converts to a String.
pub(super) fn as_key(vm: &mut Vm, members: Members, key: Value) -> Result<Value> {
    if is_name(key) || !members.is_data { Ok(key) } else { Ok(vm.try_to_string(key)?.map_or(key, Value::from)) }
}

/// The member that a Symbol, a String or, in a Struct, a position names.
pub(super) fn member_index(vm: &mut Vm, members: Members, key: Value) -> Result<Option<usize>> {
    if is_name(key) || members.is_data {
        let name: Symbol = vm.convert(key)?;
        return Ok(members.names.iter().position(|&member| member == name));
    }
    let (position, count) = (vm.convert::<i64>(key)?, members.names.len() as i64);
    Ok((-count..count).contains(&position).then(|| position.rem_euclid(count) as usize))
}

fn member_field(vm: &mut Vm, instance: Value, key: Value) -> Result<Symbol> {
    let members = members_of(vm, instance)?;
    if let Some(index) = member_index(vm, members, key)? {
        return Ok(members.fields[index]);
    }
    if is_name(key) {
        let name: Symbol = vm.convert(key)?;
        let error = vm.new_exception(vm.class(Builtin::NameError), format!("no member '{name}' in struct"));
        vm.force_field(error, sym!("@__name"), key);
        vm.force_field(error, sym!("@__receiver"), instance);
        return Err(vm.raise(error));
    }
    let position: i64 = vm.convert(key)?;
    let excess = if position < 0 { "small" } else { "large" };
    Err(vm
        .error(Builtin::IndexError, format!("offset {position} too {excess} for struct(size:{})", members.names.len())))
}

#[method(Struct, "[]", "__at")]
fn at(vm: &mut Vm, instance: Value, key: Value) -> Result<Value> {
    let field = member_field(vm, instance, key)?;
    Ok(vm.field(instance, field))
}

#[method(Struct, "__lookup")]
fn lookup(vm: &mut Vm, instance: Value, key: Value) -> Result<Value> {
    let members = members_of(vm, instance)?;
    Ok(member_index(vm, members, key)?.map_or(NIL, |index| vm.field(instance, members.fields[index])))
}

#[method(Struct, "[]=")]
fn store(vm: &mut Vm, instance: Value, key: Value, value: Value) -> Result<Value> {
    let field = member_field(vm, instance, key)?;
    vm.set_field(instance, field, value).map(|()| value)
}

#[method(Struct, "size", "length", "__size")]
fn size(vm: &Vm, instance: Value) -> Result<usize> {
    Ok(members_of(vm, instance)?.names.len())
}

#[method(Struct, "deconstruct_keys")]
#[method(Data, "deconstruct_keys")]
fn deconstruct_keys(vm: &mut Vm, instance: Value, keys: Value) -> Result<Hash> {
    if keys.is_nil() {
        return hash_of_members(vm, instance);
    }
    let wrong_type = || format!("wrong argument type {} (expected Array or nil)", vm.class_name_of(keys));
    let keys = keys.as_array().ok_or_else(|| vm.error(Builtin::TypeError, wrong_type()))?;
    let (members, found) = (members_of(vm, instance)?, Hash::new(vm));
    for key in keys.iter().take_while(|_| keys.len() <= members.names.len()) {
        let key = as_key(vm, members, key)?;
        let Some(index) = member_index(vm, members, key)? else { break };
        found.insert(vm, key, vm.field(instance, members.fields[index]))?;
    }
    Ok(found)
}
