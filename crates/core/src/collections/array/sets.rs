//! Arrays as sets, whose elements are the same when they are `eql?`.

use super::combine::{all_arrays, each_array};
use crate::protocol::caller::poll_between;
use boule_vm::{Array, Block, Hash, Rest, Result, TRUE, Value, Vm, method};

/// Up to this many elements are searched faster than they are hashed.
const MOST_SEARCHED: usize = 16;

/// The elements of an Array, ready for tests of membership.
#[derive(Clone, Copy)]
enum Membership {
    Searched(Array),
    Hashed(Hash),
}

impl Membership {
    fn empty(vm: &Vm, expected: usize) -> Self {
        if expected <= MOST_SEARCHED { Self::Searched(Array::new(vm)) } else { Self::Hashed(Hash::new(vm)) }
    }

    fn of(vm: &mut Vm, array: Array, tests: usize) -> Result<Self> {
        if array.len().min(tests) <= MOST_SEARCHED {
            return Ok(Self::Searched(array));
        }
        let hash = Hash::with_capacity(vm, array.len())?;
        array.iter().try_for_each(|element| hash.insert(vm, element, TRUE))?;
        Ok(Self::Hashed(hash))
    }

    fn contains(self, vm: &mut Vm, value: Value) -> Result<bool> {
        match self {
            Self::Hashed(hash) => Ok(hash.position_of(vm, value)?.is_some()),
            Self::Searched(array) => {
                let decisive =
                    array.iter().map(|element| vm.keys_match(value, element)).find(|found| !matches!(found, Ok(false)));
                decisive.unwrap_or(Ok(false))
            }
        }
    }

    /// Whether the value is new.
    fn add(self, vm: &mut Vm, value: Value) -> Result<bool> {
        match self {
            Self::Hashed(hash) => hash.add(vm, value, TRUE),
            Self::Searched(_) if self.contains(vm, value)? => Ok(false),
            Self::Searched(array) => array.push(vm, value).map(|()| true),
        }
    }
}

fn filtered(
    vm: &mut Vm,
    elements: impl Iterator<Item = Value>,
    mut keeps: impl FnMut(&mut Vm, Value) -> Result<bool>,
) -> Result<Array> {
    let kept = Array::new(vm);
    for element in elements {
        if keeps(vm, element)? {
            kept.push(vm, element)?;
        }
        vm.poll_collector()?;
    }
    Ok(kept)
}

#[method(Array, "-")]
fn minus(vm: &mut Vm, array: Array, other: Array) -> Result<Array> {
    if other.is_empty() {
        return Ok(super::copy(vm, array));
    }
    let unwanted = Membership::of(vm, other, array.len())?;
    filtered(vm, array.iter(), |vm, element| Ok(!unwanted.contains(vm, element)?))
}

#[method(Array, "&")]
fn and(vm: &mut Vm, array: Array, other: Array) -> Result<Array> {
    if other.is_empty() {
        return Ok(Array::new(vm));
    }
    let (wanted, seen) = (Membership::of(vm, other, array.len())?, Membership::empty(vm, array.len().min(other.len())));
    filtered(vm, array.iter(), |vm, element| Ok(wanted.contains(vm, element)? && seen.add(vm, element)?))
}

#[method(Array, "|")]
fn or(vm: &mut Vm, array: Array, other: Value) -> Result<Array> {
    union(vm, array, Rest(&[other]))
}

#[method(Array, "difference")]
fn difference(vm: &mut Vm, array: Array, others: Rest<'_>) -> Result<Array> {
    each_array(all_arrays(vm, others.iter().copied())?)
        .try_fold(super::copy(vm, array), |rest, other| minus(vm, rest, other))
}

#[method(Array, "intersection")]
fn intersection(vm: &mut Vm, array: Array, others: Rest<'_>) -> Result<Array> {
    each_array(all_arrays(vm, others.iter().copied())?)
        .try_fold(super::copy(vm, array), |rest, other| and(vm, rest, other))
}

#[method(Array, "union")]
fn union(vm: &mut Vm, array: Array, others: Rest<'_>) -> Result<Array> {
    let arrays = all_arrays(vm, [array.into()].into_iter().chain(others.iter().copied()))?;
    let seen = Membership::empty(vm, each_array(arrays).map(Array::len).sum());
    filtered(vm, each_array(arrays).flat_map(Array::iter), |vm, element| seen.add(vm, element))
}

#[method(Array, "intersect?")]
fn intersects(vm: &mut Vm, array: Array, other: Array) -> Result<bool> {
    // The shorter is hashed, and the longer is read only as far as the first that both have.
    let is_hashed = array.len().min(other.len()) > MOST_SEARCHED;
    let (array, other) =
        if other.is_empty() || is_hashed && array.len() < other.len() { (other, array) } else { (array, other) };
    let wanted = Membership::of(vm, other, array.len())?;
    array
        .iter()
        .map(|element| wanted.contains(vm, element))
        .find(|found| !matches!(found, Ok(false)))
        .unwrap_or(Ok(false))
}

fn uniq_key(vm: &mut Vm, element: Value, block: Block) -> Result<Value> {
    poll_between(vm, block)?;
    if block.is_given() { vm.call_block(block, &[element]) } else { Ok(element) }
}

#[method(Array, "uniq")]
fn uniq(vm: &mut Vm, array: Array, block: Block) -> Result<Array> {
    if array.len() <= 1 {
        return Ok(super::copy(vm, array));
    }
    let seen = Membership::Hashed(Hash::with_capacity(vm, array.len().min(4 * MOST_SEARCHED))?);
    filtered(vm, array.iter(), |vm, element| {
        let key = uniq_key(vm, element, block)?;
        seen.add(vm, key)
    })
}

#[method(Array, "uniq!", mutates)]
fn uniq_in_place(vm: &mut Vm, array: Array, block: Block) -> Result<Option<Array>> {
    if array.len() <= 1 {
        return Ok(None);
    }
    let firsts = Hash::with_capacity(vm, array.len().min(MOST_SEARCHED))?;
    for element in array.iter() {
        let key = uniq_key(vm, element, block)?;
        if firsts.position_of(vm, key)?.is_none() {
            firsts.insert(vm, key, element)?;
        }
    }
    vm.check_frozen(array.into())?;
    if firsts.len() == array.len() {
        return Ok(None);
    }
    array.truncate(0);
    firsts.iter().try_for_each(|(_, element)| array.push(vm, element)).map(|()| Some(array))
}
