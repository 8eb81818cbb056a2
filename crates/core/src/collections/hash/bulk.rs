//! Operations on all of a Hash: listing, copying, merging and rehashing.

use crate::protocol::caller::poll_between;
use boule_vm::{Array, Block, Builtin, Class, Hash, NIL, Nilable, Rest, Result, Value, Vm, method};

fn list(vm: &Vm, hash: Hash, element: impl Fn(Value, Value) -> Value) -> Result<Array> {
    let list = Array::with_capacity(vm, hash.len())?;
    hash.iter().try_for_each(|(key, value)| list.push(vm, element(key, value)))?;
    Ok(list)
}

#[method(Hash, "keys", "__keys")]
fn keys(vm: &Vm, hash: Hash) -> Result<Array> {
    list(vm, hash, |key, _| key)
}

#[method(Hash, "values")]
fn values(vm: &Vm, hash: Hash) -> Result<Array> {
    list(vm, hash, |_, value| value)
}

#[method(Hash, "to_a", "__pairs")]
fn to_a(vm: &mut Vm, hash: Hash) -> Result<Array> {
    let pairs = Array::with_capacity(vm, hash.len())?;
    for (key, value) in hash.iter() {
        pairs.push(vm, vm.value([key, value]))?;
        vm.poll_collector()?;
    }
    Ok(pairs)
}

#[method(Hash, "[]", singleton)]
fn from_list(vm: &mut Vm, class: Class, arguments: Rest<'_>) -> Result<Hash> {
    let hash = Hash::with_class(vm, class);
    let refuse = |vm: &Vm, message: &str| Err(vm.error(Builtin::ArgumentError, message));
    if let [only] = *arguments {
        if let Some(source) = vm.try_to_hash(only)? {
            return source.iter().try_for_each(|(key, value)| hash.insert(vm, key, value)).map(|()| hash);
        }
        if let Some(pairs) = vm.try_to_array(only)? {
            for (index, pair) in pairs.iter().enumerate() {
                match vm.try_to_array(pair)? {
                    Some(pair) if matches!(pair.len(), 1 | 2) => hash.insert(vm, pair.at(0), pair.at(1))?,
                    Some(pair) => return refuse(vm, &format!("invalid number of elements ({} for 1..2)", pair.len())),
                    None => {
                        return refuse(
                            vm,
                            &format!("wrong element type {} at {index} (expected array)", vm.describe_type(pair)),
                        );
                    }
                }
            }
            return Ok(hash);
        }
    }
    let (pairs, []) = arguments.as_chunks() else { return refuse(vm, "odd number of arguments for Hash") };
    pairs.iter().try_for_each(|&[key, value]| hash.insert(vm, key, value)).map(|()| hash)
}

/// A plain Hash with the same entries and kind of comparison, but no default.
#[method(Hash, "__copy")]
fn copy(vm: &Vm, hash: Hash) -> Result<Hash> {
    hash.duplicate(vm)
}

/// An empty plain Hash with the same kind of comparison.
#[method(Hash, "__empty_like")]
fn empty_like(vm: &mut Vm, hash: Hash) -> Result<Hash> {
    let empty = Hash::new(vm);
    if hash.is_by_identity() { compare_by_identity(vm, empty) } else { Ok(empty) }
}

fn refuse_during_iteration(vm: &Vm, hash: Hash, action: &str) -> Result<()> {
    if hash.is_iterating() {
        Err(vm.error(Builtin::RuntimeError, format!("{action} during iteration")))
    } else {
        Ok(())
    }
}

#[method(Hash, "replace", "__replace", mutates)]
#[method(Hash, "initialize_copy", private, mutates)]
fn replace(vm: &mut Vm, hash: Hash, source: Hash) -> Result<Hash> {
    if hash != source {
        refuse_during_iteration(vm, hash, "can't replace hash")?;
        hash.replace(vm, source)?;
        hash.set_default(vm, source.default(), source.has_default_proc());
    }
    Ok(hash)
}

#[method(Hash, "clear", "__clear", mutates)]
fn clear(_: &Vm, hash: Hash) -> Hash {
    hash.clear();
    hash
}

#[method(Hash, "rehash")]
fn rehash(vm: &mut Vm, hash: Hash) -> Result<Hash> {
    refuse_during_iteration(vm, hash, "rehash")?;
    vm.check_frozen(hash.into())?;
    hash.rehash(vm, hash.is_by_identity()).map(|()| hash)
}

#[method(Hash, "compare_by_identity")]
fn compare_by_identity(vm: &mut Vm, hash: Hash) -> Result<Hash> {
    if !hash.is_by_identity() {
        vm.check_frozen(hash.into())?;
        refuse_during_iteration(vm, hash, "compare_by_identity")?;
        hash.rehash(vm, true)?;
    }
    Ok(hash)
}

#[method(Hash, "compare_by_identity?")]
fn is_by_identity(_: &Vm, hash: Hash) -> bool {
    hash.is_by_identity()
}

#[method(Hash, "update", "merge!", mutates)]
fn update(vm: &mut Vm, hash: Hash, others: Rest<'_>, block: Block) -> Result<Hash> {
    for &other in others.iter() {
        for (key, mut value) in vm.convert::<Hash>(other)?.iter() {
            if block.is_given()
                && let Some(old) = hash.get(vm, key)?
            {
                let is_counted = hash.begin_iteration();
                let merged = vm.call_block(block, &[key, old, value]);
                if is_counted {
                    hash.end_iteration();
                }
                value = merged?;
                vm.check_frozen(hash.into())?;
            }
            hash.insert(vm, key, value)?;
            poll_between(vm, block)?;
        }
    }
    Ok(hash)
}

#[method(Hash, "merge")]
fn merge(vm: &mut Vm, hash: Hash, others: Rest<'_>, block: Block) -> Result<Hash> {
    let more = others.first().and_then(|other| other.as_hash()).map_or(0, Hash::len);
    update(vm, hash.duplicate_whole(vm, more)?, others, block)
}

#[method(Hash, "slice")]
fn slice(vm: &mut Vm, hash: Hash, keys: Rest<'_>) -> Result<Hash> {
    let result = empty_like(vm, hash)?;
    for &key in keys.iter() {
        if let Some(value) = hash.get(vm, key)? {
            result.insert(vm, key, value)?;
        }
    }
    Ok(result)
}

#[method(Hash, "except")]
fn except(vm: &mut Vm, hash: Hash, keys: Rest<'_>) -> Result<Hash> {
    let result = hash.duplicate(vm)?;
    keys.iter().try_for_each(|&key| result.remove(vm, key).map(drop)).map(|()| result)
}

/// `transform_keys` without a block.
#[method(Hash, "__renamed_by")]
fn renamed_by(vm: &mut Vm, hash: Hash, mapping: Hash) -> Result<Hash> {
    let result = Hash::with_capacity(vm, hash.len())?;
    for (key, value) in hash.iter() {
        let key = mapping.get(vm, key)?.unwrap_or(key);
        result.insert(vm, key, value)?;
    }
    Ok(result)
}

/// `transform_keys!`. An entry that a renamed one has replaced is still renamed in its turn.
#[method(Hash, "__rename", mutates)]
fn rename(vm: &mut Vm, hash: Hash, mapping: Nilable<Hash>, block: Block) -> Result<Hash> {
    let stored = empty_like(vm, hash)?;
    for (key, value) in hash.duplicate(vm)?.iter() {
        let new_key = match mapping.0.map(|mapping| mapping.get(vm, key)).transpose()?.flatten() {
            None if block.is_given() => vm.call_block(block, &[key])?,
            mapped => mapped.unwrap_or(key),
        };
        vm.check_frozen(hash.into())?;
        if stored.position_of(vm, key)?.is_none() {
            hash.remove(vm, key)?;
        }
        hash.insert(vm, new_key, value)?;
        stored.insert(vm, new_key, NIL)?;
        poll_between(vm, block)?;
    }
    Ok(hash)
}

#[method(Hash, "invert")]
fn invert(vm: &mut Vm, hash: Hash) -> Result<Hash> {
    let result = Hash::with_capacity(vm, hash.len())?;
    hash.iter().try_for_each(|(key, value)| result.insert(vm, value, key)).map(|()| result)
}

#[method(Hash, "compact!", mutates)]
fn compact_in_place(_: &Vm, hash: Hash) -> Option<Hash> {
    let is_nil = |&position: &usize| hash.entry(position).is_some_and(|(_, value)| value == NIL);
    (hash.positions().filter(is_nil).filter_map(|position| hash.remove_at(position)).count() > 0).then_some(hash)
}

#[method(Hash, "compact")]
fn compact(vm: &Vm, hash: Hash) -> Result<Hash> {
    let result = hash.duplicate_whole(vm, 0)?;
    compact_in_place(vm, result);
    Ok(result)
}

fn exactly_hash(vm: &Vm, value: Value) -> Result<Hash> {
    value.as_hash().ok_or_else(|| vm.wrong_type(value, "Hash"))
}

#[method(Hash, "ruby2_keywords_hash?", singleton)]
fn is_ruby2_keywords(vm: &Vm, _: Value, hash: Value) -> Result<bool> {
    Ok(exactly_hash(vm, hash)?.is_ruby2_keywords())
}

#[method(Hash, "ruby2_keywords_hash", singleton)]
fn flagged_copy(vm: &Vm, _: Value, hash: Value) -> Result<Hash> {
    let flagged = exactly_hash(vm, hash)?.duplicate_whole(vm, 0)?;
    flagged.set_ruby2_keywords(true);
    Ok(flagged)
}
