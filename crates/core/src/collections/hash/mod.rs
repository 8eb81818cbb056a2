//! Hash: making one, its default, and single keys. The methods that yield are in `iterate.rb`.

mod bulk;
mod compare;
mod digest;
mod inspect;

use boule_vm::{Array, Block, Builtin, Hash, Keywords, NIL, Proc, Rest, Result, Value, Vm, method, sym};

fn set_default_proc(vm: &mut Vm, hash: Hash, default: Proc) -> Result<()> {
    if default.is_lambda() {
        let arity = default.arity(vm)?;
        if arity != 2 && !(-3..0).contains(&arity) {
            let required = if arity < 0 { -arity - 1 } else { arity };
            return Err(vm.error(Builtin::TypeError, format!("default_proc takes two arguments (2 for {required})")));
        }
    }
    hash.set_default(vm, default.into(), true);
    Ok(())
}

#[method(Hash, "initialize", private, mutates, intrinsic = HashInitialize)]
fn initialize(vm: &mut Vm, hash: Hash, default: Option<Value>, keywords: Keywords<'_>, block: Block) -> Result<Hash> {
    if !keywords.is_empty()
        && let [Some(capacity)] = keywords.take(vm, [sym!("capacity")])?
    {
        let capacity: i64 = vm.convert(capacity)?;
        hash.reserve(vm, capacity.max(0) as usize)?;
    }
    match vm.block_to_proc(block) {
        Some(_) if default.is_some() => vm.check_arity(1, 0, 0)?,
        Some(default) => set_default_proc(vm, hash, default)?,
        None => hash.set_default(vm, default.unwrap_or(NIL), false),
    }
    Ok(hash)
}

#[method(Hash, "try_convert", singleton)]
fn try_convert(vm: &mut Vm, _: Value, value: Value) -> Result<Option<Hash>> {
    vm.try_to_hash(value)
}

#[method(Hash, "default")]
fn default(vm: &mut Vm, hash: Hash, key: Option<Value>) -> Result<Value> {
    match hash.default().as_proc().filter(|_| hash.has_default_proc()) {
        Some(default) => key.map_or(Ok(NIL), |key| vm.call_block(default.into(), &[hash.into(), key])),
        None => Ok(hash.default()),
    }
}

#[method(Hash, "default=", mutates)]
fn assign_default(vm: &Vm, hash: Hash, default: Value) -> Value {
    hash.set_default(vm, default, false);
    default
}

#[method(Hash, "default_proc")]
fn default_proc(_: &Vm, hash: Hash) -> Option<Value> {
    hash.has_default_proc().then(|| hash.default())
}

#[method(Hash, "default_proc=", mutates)]
fn assign_default_proc(vm: &mut Vm, hash: Hash, default: Value) -> Result<Value> {
    match vm.try_convert(default, "Proc", sym!("to_proc"), Value::as_proc)? {
        Some(converted) => set_default_proc(vm, hash, converted)?,
        None if default.is_nil() => hash.set_default(vm, NIL, false),
        None => {
            let message = format!("wrong default_proc type {} (expected Proc)", vm.class_name_of(default));
            return Err(vm.error(Builtin::TypeError, message));
        }
    }
    Ok(default)
}

#[method(Hash, "[]", "__at", intrinsic = HashAt)]
#[inline]
pub fn at(vm: &mut Vm, hash: Hash, key: Value) -> Result<Value> {
    match hash.get(vm, key)? {
        Some(value) => Ok(value),
        None if hash.value().class_id() == Builtin::Hash as u32 => default(vm, hash, Some(key)),
        None => vm.send(hash.into(), sym!("default"), &[key]),
    }
}

/// The value for a key, or `fallback`, whatever the default.
#[method(Hash, "__lookup")]
fn lookup(vm: &mut Vm, hash: Hash, key: Value, fallback: Value) -> Result<Value> {
    Ok(hash.get(vm, key)?.unwrap_or(fallback))
}

#[method(Hash, "[]=", "store", "__store", mutates, intrinsic = HashStore)]
fn store(vm: &mut Vm, hash: Hash, key: Value, value: Value) -> Result<Value> {
    hash.insert(vm, key, value).map(|()| value)
}

#[method(Hash, "fetch", intrinsic = HashFetch)]
fn fetch(vm: &mut Vm, hash: Hash, key: Value, fallback: Option<Value>, block: Block) -> Result<Value> {
    if fallback.is_some() && block.is_given() {
        vm.warn("block supersedes default value argument")?;
    }
    match (hash.get(vm, key)?, fallback) {
        (None, _) if block.is_given() => vm.call_block(block, &[key]),
        (Some(value), _) | (None, Some(value)) => Ok(value),
        (None, None) => {
            let mut name = vm.inspect_text(key)?;
            if name.chars().count() > 65 {
                name = name.chars().take(62).chain("...".chars()).collect();
            }
            let error = vm.new_exception(vm.class(Builtin::KeyError), format!("key not found: {name}"));
            vm.force_field(error, sym!("@__receiver"), hash.into());
            vm.force_field(error, sym!("@__key"), key);
            Err(vm.raise(error))
        }
    }
}

fn for_each_key(vm: &mut Vm, keys: Rest<'_>, find: impl Fn(&mut Vm, Value) -> Result<Value>) -> Result<Array> {
    let values = Array::with_capacity(vm, keys.len())?;
    for &key in keys.iter() {
        let value = find(vm, key)?;
        values.push(vm, value)?;
        vm.poll_collector()?;
    }
    Ok(values)
}

#[method(Hash, "values_at")]
fn values_at(vm: &mut Vm, hash: Hash, keys: Rest<'_>) -> Result<Array> {
    for_each_key(vm, keys, |vm, key| at(vm, hash, key))
}

#[method(Hash, "fetch_values")]
fn fetch_values(vm: &mut Vm, hash: Hash, keys: Rest<'_>, block: Block) -> Result<Array> {
    for_each_key(vm, keys, |vm, key| fetch(vm, hash, key, None, block))
}

#[method(Hash, "key?", "has_key?", "include?", "member?", "__has_key", intrinsic = HashHasKey)]
fn has_key(vm: &mut Vm, hash: Hash, key: Value) -> Result<bool> {
    Ok(hash.position_of(vm, key)?.is_some())
}

#[method(Hash, "delete", "__delete", mutates)]
fn delete(vm: &mut Vm, hash: Hash, key: Value, block: Block) -> Result<Value> {
    match hash.remove(vm, key)? {
        None if block.is_given() => vm.call_block(block, &[key]),
        removed => Ok(removed.unwrap_or(NIL)),
    }
}

/// Whether a Hash's or a Set's `each` is still the core library's.
#[method(Hash, "__walks_table")]
#[method(Set, "__walks_table")]
fn walks_table(vm: &Vm, collection: Value) -> bool {
    vm.find_method(collection, sym!("each")).method == vm.find_method(collection, sym!("__each")).method
}

#[method(Hash, "__first_entry")]
fn first_entry(_: &Vm, hash: Hash) -> Option<[Value; 2]> {
    hash.iter().next().map(Into::into)
}

#[method(Hash, "shift", mutates)]
fn shift(_: &Vm, hash: Hash) -> Option<[Value; 2]> {
    hash.remove_at(hash.next_position(0)?).map(Into::into)
}

#[method(Hash, "size", "length", "__size", intrinsic = HashLength)]
fn size(_: &Vm, hash: Hash) -> usize {
    hash.len()
}

#[method(Hash, "empty?", intrinsic = HashIsEmpty)]
fn is_empty(_: &Vm, hash: Hash) -> bool {
    hash.is_empty()
}

#[method(Hash, "to_hash")]
fn to_hash(_: &Vm, hash: Hash) -> Hash {
    hash
}

#[method(Hash, "__begin_iteration", intrinsic = HashBeginIteration)]
fn begin_iteration(_: &Vm, hash: Hash) -> bool {
    hash.begin_iteration()
}

#[method(Hash, "__end_iteration", intrinsic = HashEndIteration)]
fn end_iteration(_: &Vm, hash: Hash) {
    hash.end_iteration();
}

/// The position of the next entry, or nil. Iteration starts after -1.
#[method(Hash, "__position_after", intrinsic = HashPositionAfter)]
fn position_after(_: &Vm, hash: Hash, position: i64) -> Option<usize> {
    hash.next_position((position + 1) as usize)
}

#[method(Hash, "__key_at", intrinsic = HashKeyAt)]
fn key_at(_: &Vm, hash: Hash, position: i64) -> Option<Value> {
    Some(hash.entry(position as usize)?.0)
}

#[method(Hash, "__value_at", intrinsic = HashValueAt)]
fn value_at(_: &Vm, hash: Hash, position: i64) -> Option<Value> {
    Some(hash.entry(position as usize)?.1)
}

#[method(Hash, "__set_value_at", mutates)]
fn set_value_at(vm: &Vm, hash: Hash, position: i64, value: Value) {
    hash.set_value(vm, position as usize, value);
}

#[method(Hash, "__remove_at", mutates)]
fn remove_at(_: &Vm, hash: Hash, position: i64) {
    hash.remove_at(position as usize);
}

#[method(Hash, "__is_iterating")]
fn is_iterating(_: &Vm, hash: Hash) -> bool {
    hash.is_iterating()
}
