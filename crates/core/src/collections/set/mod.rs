//! Set, which is written in Ruby on top of a Hash. What takes no block is one native step on that table, so that no
//! other thread sees it half done.

use boule_vm::{Array, Builtin, Hash, Result, TRUE, Value, Vm, class, method};

class!(Set < Object);

/// The elements of an Array, or of another Set's table.
fn members(source: Value) -> impl Iterator<Item = Value> {
    let (array, table, mut next) = (source.as_array(), source.as_hash(), 0);
    std::iter::from_fn(move || {
        let position = table.map_or(Some(next), |table| table.next_position(next))?;
        next = position + 1;
        table.map_or_else(|| array?.get(position), |table| Some(table.entry(position)?.0))
    })
}

/// Whether the element is new.
#[method(Hash, "__add_member")]
fn add(vm: &mut Vm, table: Hash, element: Value) -> Result<bool> {
    if table.is_iterating() && table.position_of(vm, element)?.is_none() {
        return Err(vm.error(Builtin::RuntimeError, "can't add a new item into set during iteration"));
    }
    table.add(vm, element, TRUE)
}

#[method(Hash, "__add_members")]
fn add_all(vm: &mut Vm, table: Hash, source: Value) -> Result<()> {
    // The elements may all be the same, so little room is risked on them.
    const MOST_RESERVED: usize = 256;
    let count = source.as_array().map(Array::len).or(source.as_hash().map(Hash::len));
    table.reserve(vm, count.unwrap_or(0).min(MOST_RESERVED))?;
    members(source).try_for_each(|element| add(vm, table, element).and_then(|_| vm.poll_collector()))
}

#[method(Hash, "__delete_members")]
fn delete_all(vm: &mut Vm, table: Hash, source: Value) -> Result<()> {
    members(source).try_for_each(|element| table.remove(vm, element).and_then(|_| vm.poll_collector()))
}

/// Deletes those of another table's elements that this one has, and adds the rest.
#[method(Hash, "__toggle_members")]
fn toggle_all(vm: &mut Vm, table: Hash, other: Hash) -> Result<Hash> {
    for (element, _) in other.iter() {
        if table.remove(vm, element)?.is_none() {
            add(vm, table, element)?;
        }
    }
    Ok(table)
}

/// A table of the first `most` elements that both have. Of two tables, the shorter is read.
#[method(Hash, "__common_members")]
fn common(vm: &mut Vm, table: Hash, source: Value, most: i64) -> Result<Hash> {
    let (searched, walked) = match source.as_hash() {
        Some(other) if other.len() > table.len() => (other, table.into()),
        _ => (table, source),
    };
    let common = Hash::new(vm);
    for element in members(walked).take_while(|_| common.len() as i64 != most) {
        if searched.position_of(vm, element)?.is_some() {
            common.insert(vm, element, TRUE)?;
        }
    }
    Ok(common)
}
