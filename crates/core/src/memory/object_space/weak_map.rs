//! `ObjectSpace::WeakMap`: keys compared by identity, and an entry lasts while both its key and its value do.

use super::weak_table::WeakTable;
use boule_vm::{Block, Class, Gc, Purge, Result, Rooted, Trace, Value, Vm, class, known_class, method, record};
use std::cell::RefCell;

class!(ObjectSpace::WeakMap < Object, allocator = allocate);

/// The cell lets a collection change it without firing the write barrier.
#[derive(Default, Trace)]
pub struct WeakMap(#[weak] RefCell<WeakTable<Value>>);
record!(WeakMap as "weakmap");

impl WeakMap {
    pub fn new(vm: &Vm) -> Gc<Self> {
        allocate(vm, vm.class(known_class!(ObjectSpace::WeakMap))).as_record().expect("a WeakMap was allocated")
    }

    pub fn get(&self, vm: &Vm, key: Value) -> Option<Value> {
        self.0.borrow().entries().get(&key).copied().filter(|&value| !vm.is_condemned(value))
    }

    fn pairs(&self, vm: &Vm) -> Vec<[Value; 2]> {
        let is_live = |pair: &[Value; 2]| !pair.iter().any(|&value| vm.is_condemned(value));
        self.0.borrow().entries().iter().map(|(&key, &value)| [key, value]).filter(is_live).collect()
    }

    pub fn set(&self, key: Value, value: Value) {
        self.0.borrow_mut().insert(key, value);
    }

    pub fn purge(&self, purge: Purge<'_>) {
        self.0.borrow_mut().purge(purge, |_, _, value| purge.follow(*value).map(|moved| *value = moved).is_some());
    }
}

fn allocate(vm: &Vm, class: Class) -> Value {
    super::enlist(vm, Gc::new(vm, class, WeakMap::default()).into())
}

#[method(ObjectSpace::WeakMap, "[]")]
fn get(vm: &Vm, map: Gc<WeakMap>, key: Value) -> Option<Value> {
    map.get(vm, key)
}

#[method(ObjectSpace::WeakMap, "[]=")]
fn set(_: &Vm, map: Gc<WeakMap>, key: Value, value: Value) -> Value {
    map.set(key, value);
    value
}

#[method(ObjectSpace::WeakMap, "key?", "include?", "member?")]
fn has_key(vm: &Vm, map: Gc<WeakMap>, key: Value) -> bool {
    get(vm, map, key).is_some()
}

#[method(ObjectSpace::WeakMap, "delete")]
fn delete(vm: &mut Vm, map: Gc<WeakMap>, key: Value, block: Block) -> Result<Value> {
    let removed = map.0.borrow_mut().remove(key).filter(|&value| !vm.is_condemned(value));
    super::removed_or_yield(vm, removed, key, block)
}

#[method(ObjectSpace::WeakMap, "size", "length")]
fn size(_: &Vm, map: Gc<WeakMap>) -> usize {
    map.0.borrow().entries().len()
}

#[method(ObjectSpace::WeakMap, "keys", "__keys")]
fn keys(vm: &Vm, map: Gc<WeakMap>) -> Vec<Value> {
    map.pairs(vm).into_iter().map(|[key, _]| key).collect()
}

#[method(ObjectSpace::WeakMap, "values", "__values")]
fn values(vm: &Vm, map: Gc<WeakMap>) -> Vec<Value> {
    map.pairs(vm).into_iter().map(|[_, value]| value).collect()
}

#[method(ObjectSpace::WeakMap, "__pairs")]
fn pairs(vm: &Vm, map: Gc<WeakMap>) -> Vec<[Value; 2]> {
    map.pairs(vm)
}

/// Objects are shown by class and address alone.
#[method(ObjectSpace::WeakMap, "inspect")]
fn inspect(vm: &mut Vm, map: Gc<WeakMap>) -> Result<String> {
    let pairs = Rooted::new(vm, map.pairs(vm).into_flattened());
    let mut text = vm.default_to_s(map.into()).trim_end_matches('>').to_owned();
    for (index, item) in pairs.iter().enumerate() {
        text += if index == 0 { ": " } else { [", ", " => "][index % 2] };
        text += &if item.is_immediate() { vm.inspect_text(item)? } else { vm.default_to_s(item) };
    }
    Ok(text + ">")
}
