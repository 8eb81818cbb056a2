//! `ObjectSpace::WeakKeyMap`: keys compared by `eql?` and held weakly, values held strongly.

use super::weak_table::WeakTable;
use boule_vm::{Array, Block, Builtin, Class, Gc, Purge, Result, Trace, Value, Vm, class, method, record};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

class!(ObjectSpace::WeakKeyMap < Object, allocator = allocate);

#[derive(Clone, Copy, Default, Trace)]
struct Entry {
    hash: u64,
    value: Value,
}

/// The keys that have each hash.
#[derive(Default)]
struct Buckets(FxHashMap<u64, Vec<Value>>);

impl Buckets {
    fn add(&mut self, hash: u64, key: Value) {
        self.0.entry(hash).or_default().push(key);
    }

    fn remove(&mut self, hash: u64, key: Value) {
        let Some(bucket) = self.0.get_mut(&hash) else { return };
        if let Some(position) = bucket.iter().position(|&other| other == key) {
            bucket.remove(position);
        }
        if bucket.is_empty() {
            self.0.remove(&hash);
        }
    }
}

/// The cells let a collection change it without firing the write barrier.
#[derive(Default, Trace)]
pub struct WeakKeyMap {
    table: RefCell<WeakTable<Entry>>,
    #[weak]
    buckets: RefCell<Buckets>,
}

record!(WeakKeyMap as "weakkeymap");

impl WeakKeyMap {
    pub fn purge(&self, purge: Purge<'_>) {
        let mut buckets = self.buckets.borrow_mut();
        self.table.borrow_mut().purge(purge, |key, survivor, entry| {
            if survivor != Some(key) {
                buckets.remove(entry.hash, key);
                survivor.inspect(|&moved| buckets.add(entry.hash, moved));
            }
            true
        });
    }

    fn entry(&self, stored: Value) -> Option<Entry> {
        self.table.borrow().entries().get(&stored).copied()
    }
}

fn allocate(vm: &Vm, class: Class) -> Value {
    super::enlist(vm, Gc::new(vm, class, WeakKeyMap::default()).into())
}

/// The hash of `key`, and the stored key that equals it.
fn find(vm: &mut Vm, map: Gc<WeakKeyMap>, key: Value) -> Result<(u64, Option<Value>)> {
    let hash = vm.hash_key(key)?;
    // `eql?` can collect, which changes buckets, so the candidates are held meanwhile.
    let candidates = match map.buckets.borrow().0.get(&hash).map(Vec::as_slice) {
        None => return Ok((hash, None)),
        Some(&[only]) if only == key => return Ok((hash, Some(key))),
        Some(keys) => {
            Array::from_slice(vm, &keys.iter().copied().filter(|&key| !vm.is_condemned(key)).collect::<Vec<_>>())
        }
    };
    for stored in candidates.iter() {
        if vm.keys_match(key, stored)? && map.entry(stored).is_some() {
            return Ok((hash, Some(stored)));
        }
    }
    Ok((hash, None))
}

#[method(ObjectSpace::WeakKeyMap, "getkey")]
fn stored_key(vm: &mut Vm, map: Gc<WeakKeyMap>, key: Value) -> Result<Option<Value>> {
    find(vm, map, key).map(|(_, stored)| stored)
}

#[method(ObjectSpace::WeakKeyMap, "key?")]
fn has_key(vm: &mut Vm, map: Gc<WeakKeyMap>, key: Value) -> Result<bool> {
    stored_key(vm, map, key).map(|stored| stored.is_some())
}

#[method(ObjectSpace::WeakKeyMap, "[]")]
fn get(vm: &mut Vm, map: Gc<WeakKeyMap>, key: Value) -> Result<Option<Value>> {
    Ok(stored_key(vm, map, key)?.and_then(|stored| map.entry(stored)).map(|entry| entry.value))
}

#[method(ObjectSpace::WeakKeyMap, "[]=")]
fn set(vm: &mut Vm, map: Gc<WeakKeyMap>, key: Value, value: Value) -> Result<Value> {
    if key.is_immediate() || key.is_integer() || key.as_float().is_some() {
        return Err(vm.error(Builtin::ArgumentError, "WeakKeyMap keys must be garbage collectable"));
    }
    let (hash, stored) = find(vm, map, key)?;
    // A key that has changed since it was stored is still filed under its old hash.
    let key = stored.unwrap_or(key);
    remove(map, key);
    let map = map.for_writing(vm);
    map.buckets.borrow_mut().add(hash, key);
    map.table.borrow_mut().insert(key, Entry { hash, value });
    Ok(value)
}

fn remove(map: Gc<WeakKeyMap>, stored: Value) -> Option<Value> {
    let entry = map.table.borrow_mut().remove(stored)?;
    map.buckets.borrow_mut().remove(entry.hash, stored);
    Some(entry.value)
}

#[method(ObjectSpace::WeakKeyMap, "delete")]
fn delete(vm: &mut Vm, map: Gc<WeakKeyMap>, key: Value, block: Block) -> Result<Value> {
    let removed = stored_key(vm, map, key)?.and_then(|stored| remove(map, stored));
    super::removed_or_yield(vm, removed, key, block)
}

#[method(ObjectSpace::WeakKeyMap, "clear")]
fn clear(_: &Vm, map: Gc<WeakKeyMap>) -> Gc<WeakKeyMap> {
    map.table.take();
    map.buckets.take();
    map
}

#[method(ObjectSpace::WeakKeyMap, "inspect")]
fn inspect(vm: &Vm, map: Gc<WeakKeyMap>) -> String {
    format!("{} size={}>", vm.default_to_s(map.into()).trim_end_matches('>'), map.table.borrow().entries().len())
}
