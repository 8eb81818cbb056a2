//! Hashes and Sets.

use crate::prelude::*;
use crate::table::{DELETE, STOP};

#[api]
fn rb_hash_new(vm: &mut Vm) -> Hash {
    Hash::new(vm)
}

#[api]
fn rb_hash_new_capa(vm: &mut Vm, capacity: i64) -> Result<Hash> {
    Hash::with_capacity(vm, capacity.try_into().map_err(|_| vm.error(Builtin::RuntimeError, "st_table too big"))?)
}

#[api]
fn rb_ident_hash_new(vm: &mut Vm) -> Result<Hash> {
    let hash = Hash::new(vm);
    hash.rehash(vm, true).map(|()| hash)
}

#[api]
fn rb_hash_size_num(_: &Vm, hash: Hash) -> usize {
    hash.len()
}

#[api]
fn rb_hash_size(vm: &Vm, hash: Hash) -> Value {
    vm.value(hash.len())
}

#[api]
fn rb_hash_aref(vm: &mut Vm, hash: Hash, key: Value) -> Result<Value> {
    boule_core::collections::hash::at(vm, hash, key)
}

#[api]
fn rb_hash_lookup2(vm: &mut Vm, hash: Hash, key: Value, default: Value) -> Result<Value> {
    Ok(hash.get(vm, key)?.unwrap_or(default))
}

#[api]
fn rb_hash_lookup(vm: &mut Vm, hash: Hash, key: Value) -> Result<Value> {
    rb_hash_lookup2(vm, hash, key, NIL)
}

#[api]
fn rb_hash_aset(vm: &mut Vm, hash: Hash, key: Value, value: Value) -> Result<Value> {
    vm.check_frozen(hash.into())?;
    hash.insert(vm, key, value).map(|()| value)
}

#[api]
fn rb_hash_bulk_insert(vm: &mut Vm, Values(values): Values, hash: Hash) -> Result<()> {
    values.chunks_exact(2).try_for_each(|pair| hash.insert(vm, pair[0], pair[1]))
}

#[api]
fn rb_hash_delete(vm: &mut Vm, hash: Hash, key: Value) -> Result<Value> {
    vm.check_frozen(hash.into())?;
    Ok(hash.remove(vm, key)?.unwrap_or(NIL))
}

#[api]
fn rb_hash_set_ifnone(vm: &Vm, hash: Hash, default: Value) -> Hash {
    hash.set_default(vm, default, false);
    hash
}

fn walk(vm: &mut Vm, hash: Hash, visit: Function, argument: u64) -> Result<()> {
    for (position, (key, value)) in hash.positions().filter_map(|position| Some((position, hash.entry(position)?))) {
        match Function::int_of(call_within(vm, visit, [key.bits(), value.bits(), argument])?) {
            STOP => break,
            DELETE => _ = hash.remove_at(position),
            _ => {}
        }
    }
    Ok(())
}

#[api]
fn rb_hash_foreach(vm: &mut Vm, hash: Hash, visit: Function, argument: u64) -> Result<()> {
    let is_counted = hash.begin_iteration();
    let result = walk(vm, hash, visit, argument);
    if is_counted {
        hash.end_iteration();
    }
    result
}

#[api]
fn rb_hash_update_by(vm: &mut Vm, hash: Hash, other: Hash, resolve: Option<Function>) -> Result<Hash> {
    for (key, value) in other.iter() {
        let value = match hash.get(vm, key)?.zip(resolve) {
            Some((old, resolve)) => Function::value_of(call_within(vm, resolve, [key, old, value].map(Value::bits))?),
            None => value,
        };
        rb_hash_aset(vm, hash, key, value)?;
    }
    Ok(hash)
}

#[api]
fn rb_hash_dup(vm: &mut Vm, hash: Hash) -> Result<Hash> {
    let copy = Hash::with_class(vm, vm.real_class_of(hash.into()));
    copy.replace(vm, hash)?;
    copy.set_default(vm, hash.default(), hash.has_default_proc());
    Ok(copy)
}

#[api]
fn rb_set_foreach(vm: &mut Vm, set: Value, visit: Function, argument: u64) -> Result<()> {
    for member in vm.send(set, sym!("to_a"), &[]).and_then(|members| vm.convert::<Array>(members))?.iter() {
        match Function::int_of(call_within(vm, visit, [member.bits(), argument])?) {
            STOP => break,
            DELETE => _ = rb_set_delete(vm, set, member)?,
            _ => {}
        }
    }
    Ok(())
}

forward! {
    rb_hash_clear(hash: Hash) = "Hash#clear";
    rb_hash_fetch(hash: Hash, key) = "Hash#fetch";
    rb_hash_keys(hash: Hash) = "Hash#keys";
    rb_set_new | rb_set_new_capa() = "Set.[]";
    rb_set_add(set, member) -> bool = "Set#add?";
    rb_set_clear(set) = "Set#clear";
    rb_set_delete(set, member) -> bool = "Set#delete?";
    rb_set_lookup(set, member) -> bool = "Set#include?";
    rb_set_size(set) -> i64 = "Set#size";
}
