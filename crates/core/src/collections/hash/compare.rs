//! Equality and inclusion of Hashes, and searching their values.

use boule_vm::{Hash, Result, Symbol, Value, Vm, method, sym};

type Matcher = fn(&mut Vm, Value, Value) -> Result<bool>;

fn is_within(vm: &mut Vm, part: Hash, whole: Hash, matches: Matcher) -> Result<bool> {
    for (key, ours) in part.iter() {
        if !whole.get(vm, key)?.map_or(Ok(false), |theirs| matches(vm, ours, theirs))? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn is_same(vm: &mut Vm, hash: Hash, other: Value, name: Symbol, matches: Matcher) -> Result<bool> {
    let Some(other) = other.as_hash() else {
        return Ok(vm.responds_to(other, sym!("to_hash"), false)? && matches(vm, other, hash.into())?);
    };
    if hash == other || hash.len() != other.len() || hash.is_empty() {
        return Ok(hash.len() == other.len());
    }
    Ok(hash.is_by_identity() == other.is_by_identity()
        && vm
            .guard_recursion(name, hash.into(), other.into(), |vm| is_within(vm, hash, other, matches))?
            .unwrap_or(true))
}

#[method(Hash, "==")]
fn equal(vm: &mut Vm, hash: Hash, other: Value) -> Result<bool> {
    is_same(vm, hash, other, sym!("=="), Vm::equal)
}

#[method(Hash, "eql?")]
fn is_eql(vm: &mut Vm, hash: Hash, other: Value) -> Result<bool> {
    is_same(vm, hash, other, sym!("eql?"), Vm::keys_match)
}

#[method(Hash, "<=")]
fn is_subset(vm: &mut Vm, hash: Hash, other: Hash) -> Result<bool> {
    Ok(hash.len() <= other.len() && is_within(vm, hash, other, Vm::equal)?)
}

#[method(Hash, "<")]
fn is_proper_subset(vm: &mut Vm, hash: Hash, other: Hash) -> Result<bool> {
    Ok(hash.len() < other.len() && is_subset(vm, hash, other)?)
}

#[method(Hash, ">=")]
fn is_superset(vm: &mut Vm, hash: Hash, other: Hash) -> Result<bool> {
    is_subset(vm, other, hash)
}

#[method(Hash, ">")]
fn is_proper_superset(vm: &mut Vm, hash: Hash, other: Hash) -> Result<bool> {
    is_proper_subset(vm, other, hash)
}

/// The first entry whose key (column 0) or value (column 1) is `==` to `wanted`.
fn find_entry(
    vm: &mut Vm,
    hash: Hash,
    mut matches: impl FnMut(&mut Vm, [Value; 2]) -> Result<bool>,
) -> Result<Option<[Value; 2]>> {
    for entry in hash.iter().map(<[Value; 2]>::from) {
        if matches(vm, entry)? {
            return Ok(Some(entry));
        }
    }
    Ok(None)
}

#[method(Hash, "assoc")]
fn assoc(vm: &mut Vm, hash: Hash, key: Value) -> Result<Option<[Value; 2]>> {
    match hash.position_of(vm, key)?.and_then(|position| hash.entry(position)) {
        None => find_entry(vm, hash, |vm, entry| vm.equal(key, entry[0])),
        found => Ok(found.map(Into::into)),
    }
}

#[method(Hash, "rassoc")]
fn rassoc(vm: &mut Vm, hash: Hash, value: Value) -> Result<Option<[Value; 2]>> {
    find_entry(vm, hash, |vm, entry| vm.equal(value, entry[1]))
}

#[method(Hash, "key")]
fn key(vm: &mut Vm, hash: Hash, value: Value) -> Result<Option<Value>> {
    Ok(find_entry(vm, hash, |vm, entry| vm.equal(entry[1], value))?.map(|[key, _]| key))
}

#[method(Hash, "value?", "has_value?")]
fn has_value(vm: &mut Vm, hash: Hash, value: Value) -> Result<bool> {
    Ok(key(vm, hash, value)?.is_some())
}
