//! `ObjectSpace`: walking the heap, and all that refers to objects without keeping them alive.

mod finalizers;
mod weak_key_map;
mod weak_map;
mod weak_table;

pub use finalizers::{Finalizer, Finalizers, copy_finalizers, latest_collection_found_finalizers};
pub use weak_map::WeakMap;

use super::gc::fill;
use boule_vm::{
    Array, Block, Builtin, Class, Collection, Hash, Purge, Result, Trace, Value, Vm, method, module, setup, state,
};
use std::cell::RefCell;
use std::collections::BTreeMap;

module!(ObjectSpace);

/// Every `WeakMap` and `WeakKeyMap`, itself held weakly.
#[derive(Default, Trace)]
struct WeakMaps {
    #[weak]
    list: RefCell<Vec<Value>>,
}
boule_vm::record!(WeakMaps as "weak maps");
state!(WeakMaps, Realm);

setup!(|vm| {
    vm.set_hooks(|hooks| hooks.purge_weak = purge_weak);
    Ok(())
});

fn enlist(vm: &Vm, map: Value) -> Value {
    vm.state::<WeakMaps>().list.borrow_mut().push(map);
    map
}

fn purge_weak(vm: &Vm, purge: Purge<'_>) {
    finalizers::purge(vm, purge);
    let Some(maps) = vm.existing_state::<WeakMaps>() else { return };
    maps.list.borrow_mut().retain_mut(|map| {
        let Some(moved) = purge.follow(*map) else { return false };
        *map = moved;
        moved.as_record::<weak_map::WeakMap>().inspect(|map| map.purge(purge));
        moved.as_record::<weak_key_map::WeakKeyMap>().inspect(|map| map.purge(purge));
        true
    });
}

/// Leaves the weak maps and finalizers of a Ractor that is ending to the main one. Gives whether there were any.
pub fn bequeath_weak_tables(vm: &mut Vm) -> bool {
    let has_any = |vm: &Vm| {
        vm.existing_state::<WeakMaps>().is_some_and(|maps| !maps.list.borrow().is_empty())
            || vm.existing_state::<Finalizers>().is_some_and(|finalizers| !finalizers.is_empty())
    };
    if !has_any(vm) {
        return false;
    }
    // It leaves no young entry, and no table half purged.
    vm.collect(if vm.is_purging() { Collection::Major } else { Collection::Minor });
    let has_any = has_any(vm);
    vm.with_main_realm(|main| {
        main.state::<WeakMaps>().list.borrow_mut().append(&mut vm.state::<WeakMaps>().list.borrow_mut());
        finalizers::bequeath(vm, main);
    });
    has_any
}

#[method(ObjectSpace, "__live_objects", singleton)]
fn live_objects(vm: &mut Vm, _: Value, class: Class) -> Array {
    vm.live_objects(|vm, object| vm.is_a(object, class) && !is_unseen_metaclass(vm, object))
}

/// A metaclass gets one of its own when a program first has it.
fn is_unseen_metaclass(vm: &Vm, object: Value) -> bool {
    let is_metaclass =
        object.as_class().and_then(|class| class.attached()?.as_class()).is_some_and(|of| !of.is_module());
    is_metaclass && vm.existing_singleton_class(object).is_none()
}

#[method(ObjectSpace, "_id2ref", module_function)]
fn object_with_id(vm: &mut Vm, _: Value, id: Value) -> Result<Value> {
    crate::protocol::caller::deprecate(vm, "ObjectSpace._id2ref is deprecated")?;
    let id = vm.to_integer(id)?;
    let small = id.as_big_integer().and_then(|id| i64::try_from(id).ok());
    if let Some(found) = small.and_then(|id| vm.object_with_id(id)) {
        if vm.has_company() && !vm.is_for_all(found) {
            let shown = vm.inspect_text(id)?;
            return Err(vm.error(
                Builtin::RangeError,
                format!("\"{shown}\" is the id of an unshareable object on multi-ractor"),
            ));
        }
        return Ok(found);
    }
    let message = match small {
        Some(id) if id as u8 == Value::from(boule_vm::sym!("call")).bits() as u8 => {
            format!("{id:#018x} is not a symbol id value")
        }
        Some(id) if vm.has_given_object_id(id) => format!("\"{id}\" is a recycled object"),
        _ => format!("\"{}\" is not an id value", vm.inspect_text(id)?),
    };
    Err(vm.error(Builtin::RangeError, message))
}

/// Fills a Hash as `count_objects` does, with the sum of `weigh` for each type of visible object.
pub fn tally_types(
    vm: &mut Vm,
    into: Option<Value>,
    leading: impl FnOnce(&Vm, &mut BTreeMap<&'static str, u64>) -> Vec<(&'static str, u64)>,
    weigh: fn(&Vm, Value) -> u64,
) -> Result<Hash> {
    let table = into.map_or_else(|| Some(Hash::new(vm)), Value::as_hash);
    let table = table.ok_or_else(|| vm.error(Builtin::TypeError, "non-hash given"))?;
    vm.check_frozen(table.into())?;
    (0..table.used()).filter(|&at| table.entry(at).is_some()).for_each(|at| table.set_value(vm, at, 0.into()));
    let mut sums = BTreeMap::new();
    vm.stop_world();
    for object in vm.objects_in_use() {
        if let Some(footprint) = vm.footprint(object) {
            *sums.entry(footprint.type_name).or_default() += weigh(vm, object);
        }
    }
    let leading = leading(vm, &mut sums);
    fill(vm, table, leading.into_iter().chain(sums))
}

/// The VM's own records count as `T_IMEMO`, so that the types and `FREE` add up to `TOTAL`.
#[method(ObjectSpace, "count_objects", module_function)]
fn count_objects(vm: &mut Vm, _: Value, into: Option<Value>) -> Result<Hash> {
    let totals = |vm: &Vm, counts: &mut BTreeMap<_, u64>| {
        let (slots, in_use) =
            vm.pool_statistics().iter().fold((0, 0), |sum, pool| (sum.0 + pool.slots, sum.1 + pool.slots_in_use));
        counts.insert("T_IMEMO", in_use.saturating_sub(counts.values().sum()));
        vec![("TOTAL", slots), ("FREE", slots - in_use)]
    };
    tally_types(vm, into, totals, |_, _| 1)
}

/// The result of a weak map's `delete`.
fn removed_or_yield(vm: &mut Vm, removed: Option<Value>, key: Value, block: Block) -> Result<Value> {
    match removed {
        None if block.is_given() => vm.call_block(block, &[key]),
        _ => Ok(removed.unwrap_or_default()),
    }
}
