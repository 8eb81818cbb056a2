//! Copying and moving messages.

use super::{is_shareable, parts};
use boule_core::objects::kernel::copy::clone_object;
use boule_vm::{Array, Hash, Result, Value, Vm, known_class, method};

pub fn identity_hash(vm: &mut Vm) -> Result<Hash> {
    let hash = Hash::new(vm);
    hash.rehash(vm, true).map(|()| hash)
}

/// A deep copy of all that is not shareable. With `moves`, the originals can no longer be used.
#[method(Ractor, "__pack", singleton)]
pub fn pack(vm: &mut Vm, _: Value, root: Value, moves: bool) -> Result<Value> {
    if is_shareable(vm, root) {
        return Ok(root);
    }
    let (pending, copies) = (Array::from_slice(vm, &[root]), identity_hash(vm)?);
    while let Some(value) = pending.pop() {
        if copies.get(vm, value)?.is_none() && !is_shareable(vm, value) {
            // Those that have no allocator cannot be sent, even if `clone` can copy them.
            vm.allocate_instance(vm.real_class_of(value))?;
            let copy = clone_object(vm, value, None)?;
            copies.insert(vm, value, copy)?;
            pending.extend(vm, &parts(vm, value))?;
        }
    }
    // Keys are hashed last, and the innermost first, when what they hold is in place.
    let made = Array::from_slice(vm, &copies.iter().map(|(_, copy)| copy).collect::<Vec<_>>());
    made.iter().try_for_each(|copy| replace_parts(vm, copy, copies))?;
    for hash in (0..made.len()).rev().filter_map(|index| made.get(index)?.as_hash()) {
        replace_entries(vm, hash, copies)?;
    }
    let copy = copy_of(vm, root, copies)?;
    if moves {
        let moved = vm.class(known_class!(Ractor::MovedObject));
        copies.iter().for_each(|(original, _)| vm.mark_moved(original, moved));
    }
    Ok(copy)
}

fn copy_of(vm: &mut Vm, value: Value, copies: Hash) -> Result<Value> {
    Ok(copies.get(vm, value)?.unwrap_or(value))
}

fn replace_parts(vm: &mut Vm, object: Value, copies: Hash) -> Result<()> {
    for name in vm.fields(object).into_iter().map(|(name, _)| name) {
        let copy = copy_of(vm, vm.field(object, name), copies)?;
        vm.force_field(object, name, copy);
    }
    let Some(array) = object.as_array() else { return Ok(()) };
    for (index, element) in array.iter().enumerate() {
        let copy = copy_of(vm, element, copies)?;
        array.set(vm, index, copy)?;
    }
    Ok(())
}

fn replace_entries(vm: &mut Vm, hash: Hash, copies: Hash) -> Result<()> {
    let (old, default) = (hash.duplicate(vm)?, copy_of(vm, hash.default(), copies)?);
    hash.clear();
    hash.set_default(vm, default, hash.has_default_proc());
    for (key, value) in old.iter() {
        let (key, value) = (copy_of(vm, key, copies)?, copy_of(vm, value, copies)?);
        hash.insert(vm, key, value)?;
    }
    Ok(())
}
