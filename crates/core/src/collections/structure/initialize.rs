//! Filling in a new Struct or Data.

use super::access::{as_key, member_index};
use super::members_of;
use boule_vm::class::Members;
use boule_vm::{Array, Builtin, Keywords, NIL, Rest, Result, Symbol, Value, Vm, method, sym};

/// Sets the members that `pairs` names, and returns the keys that name none.
fn assign(vm: &mut Vm, instance: Value, members: Members, pairs: boule_vm::Hash) -> Result<Array> {
    let unknown = Array::new(vm);
    vm.initialize_members(instance, members, &[]);
    for (key, value) in pairs.iter() {
        match member_index(vm, members, key)? {
            Some(index) => vm.force_field(instance, members.fields[index], value),
            None => unknown.push(vm, key)?,
        }
    }
    Ok(unknown)
}

/// Sets the members if the keywords are exactly they, which needs no Hash.
fn assign_exactly(vm: &Vm, instance: Value, members: Members, keywords: Keywords<'_>) -> bool {
    let mut values = [NIL; 16];
    let Some(values) = values.get_mut(..members.names.len()).filter(|values| values.len() == keywords.len()) else {
        return false;
    };
    let found = values
        .iter_mut()
        .zip(members.names)
        .all(|(slot, &name)| keywords.get(vm, name).map(|value| *slot = value).is_some());
    if found {
        vm.initialize_members(instance, members, values);
    }
    found
}

#[method(Struct, "initialize", private, mutates, intrinsic = StructInitialize)]
fn initialize_struct(vm: &mut Vm, instance: Value, values: Rest<'_>, keywords: Keywords<'_>) -> Result<()> {
    let members = members_of(vm, instance)?;
    let by_keyword = members.keyword_init.unwrap_or(values.is_empty() && !keywords.is_empty());
    if by_keyword && values.is_empty() && assign_exactly(vm, instance, members, keywords) {
        return Ok(());
    }
    let with_hash = keywords.to_hash(vm)?.map(|hash| Array::from_slice(vm, &[values.0, &[hash.into()]].concat()));
    let values = with_hash.map_or(values.0, |values| values.as_slice(vm));
    if !by_keyword || values.is_empty() {
        if values.len() > members.names.len() {
            return Err(vm.error(Builtin::ArgumentError, "struct size differs"));
        }
        vm.initialize_members(instance, members, values);
        return Ok(());
    }
    let Some(pairs) = values[0].as_hash().filter(|_| values.len() == 1) else {
        return vm.check_arity(values.len(), 0, 0);
    };
    let unknown = assign(vm, instance, members, pairs)?;
    if unknown.is_empty() {
        return Ok(());
    }
    let listed = vm.send(unknown.into(), sym!("join"), &[vm.value(", ")])?;
    let listed = vm.to_s(listed)?;
    Err(vm.error(Builtin::ArgumentError, format!("unknown keywords: {}", listed.text(vm))))
}

fn with_names_for_keys(vm: &mut Vm, members: Members, pairs: boule_vm::Hash) -> Result<boule_vm::Hash> {
    if pairs.iter().all(|(key, _)| key.is_symbol()) {
        return Ok(pairs);
    }
    let named = boule_vm::Hash::new(vm);
    for (key, value) in pairs.iter() {
        let key = as_key(vm, members, key)?;
        named.insert(vm, key, value)?;
    }
    Ok(named)
}

#[method(Data, "initialize", private, mutates, intrinsic = DataInitialize)]
fn initialize_data(vm: &mut Vm, instance: Value, values: Rest<'_>, keywords: Keywords<'_>) -> Result<()> {
    let members = members_of(vm, instance)?;
    if values.is_empty() && assign_exactly(vm, instance, members, keywords) {
        instance.freeze();
        return Ok(());
    }
    let pairs = match (values.0, keywords.to_hash(vm)?) {
        ([], pairs) => pairs.unwrap_or_else(|| boule_vm::Hash::new(vm)),
        ([only], None) if let Some(pairs) = only.as_hash() => pairs,
        (_, pairs) => return vm.check_arity(values.len() + usize::from(pairs.is_some()), 0, 0),
    };
    let pairs = with_names_for_keys(vm, members, pairs)?;
    let converted = boule_vm::Array::new(vm);
    for (key, _) in pairs.iter() {
        let name: Symbol = vm.convert(key)?;
        converted.push(vm, name.into())?;
    }
    let given: Vec<Symbol> = converted.iter().filter_map(Value::as_symbol).collect();
    let missing: Vec<Value> =
        members.names.iter().filter(|name| !given.contains(name)).map(|&name| name.into()).collect();
    if !missing.is_empty() {
        return Err(vm.keyword_error("missing", &missing));
    }
    let unknown = assign(vm, instance, members, pairs)?;
    instance.freeze();
    if unknown.is_empty() { Ok(()) } else { Err(vm.keyword_error("unknown", &unknown.iter().collect::<Vec<_>>())) }
}

#[method(Struct, "initialize_copy", private)]
#[method(Data, "initialize_copy", private)]
fn initialize_copy(vm: &Vm, instance: Value, original: Value) -> Result<Value> {
    if instance == original {
        return Ok(instance);
    }
    vm.check_frozen(instance)?;
    if vm.real_class_of(instance) != vm.real_class_of(original) {
        return Err(vm.error(Builtin::TypeError, "initialize_copy should take same class object"));
    }
    let members = members_of(vm, instance)?;
    members.fields.iter().for_each(|&field| vm.force_field(instance, field, vm.field(original, field)));
    if members.is_data {
        instance.freeze();
    }
    Ok(instance)
}
