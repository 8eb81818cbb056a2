//! `Array#shuffle` and `Array#sample`.

use crate::numbers::random::{Generator, shared};
use boule_vm::{Arguments, Array, Block, Builtin, Keywords, NIL, Result, Value, Vm, known_class, method, sym};
use std::collections::HashMap;

/// Up to this many samples are counted off among the elements not yet taken; more are drawn by shuffling.
const MOST_COUNTED_OFF: usize = 10;

fn source_from(vm: &mut Vm, keywords: Keywords<'_>) -> Result<Value> {
    match if keywords.is_empty() { [None] } else { keywords.take(vm, [sym!("random")])? } {
        [Some(source)] if source != vm.class(known_class!(Random)).into() => Ok(source),
        _ => Ok(shared(vm, NIL)?.into()),
    }
}

/// An index below `count`, from a Random or anything else with a `rand` method.
fn draw(vm: &mut Vm, source: Value, count: usize) -> Result<usize> {
    if count <= 1 {
        return Ok(0);
    }
    if let Some(generator) = source.as_record::<Generator>() {
        return Ok(generator.edit(vm).up_to(count as u64 - 1) as usize);
    }
    let drawn = vm.send_public(source, sym!("rand"), Arguments::positional(&[vm.value(count)]), Block::NONE)?;
    let drawn = vm.to_integer(drawn)?;
    match vm.convert::<i64>(drawn)? {
        index @ ..0 => Err(vm.error(Builtin::RangeError, format!("random number too small {index}"))),
        index if index as usize >= count => {
            Err(vm.error(Builtin::RangeError, format!("random number too big {index}")))
        }
        index => Ok(index as usize),
    }
}

#[method(Array, "shuffle!", mutates)]
fn shuffle_in_place(vm: &mut Vm, array: Array, keywords: Keywords<'_>) -> Result<Array> {
    let (source, len) = (source_from(vm, keywords)?, array.len());
    if let Some(generator) = source.as_record::<Generator>() {
        let (generator, elements) = (generator.edit(vm), array.edit(vm, 0..len)?);
        (1..len).rev().for_each(|last| elements.swap(last, generator.up_to(last as u64) as usize));
        return Ok(array);
    }
    for last in (1..len).rev() {
        let other = draw(vm, source, last + 1)?;
        if array.len() != len {
            return Err(vm.error(Builtin::RuntimeError, "modified during shuffle"));
        }
        let (ours, theirs) = (array.at(last as i64), array.at(other as i64));
        array.set(vm, last, theirs)?;
        array.set(vm, other, ours)?;
    }
    Ok(array)
}

#[method(Array, "shuffle")]
fn shuffle(vm: &mut Vm, array: Array, keywords: Keywords<'_>) -> Result<Array> {
    shuffle_in_place(vm, super::working_copy(vm, array)?, keywords)
}

#[method(Array, "sample")]
fn sample(vm: &mut Vm, array: Array, count: Option<i64>, keywords: Keywords<'_>) -> Result<Value> {
    let (source, len) = (source_from(vm, keywords)?, array.len());
    let Some(count) = count else { return Ok(array.at(draw(vm, source, len)? as i64)) };
    let count =
        usize::try_from(count).map_err(|_| vm.error(Builtin::ArgumentError, "negative sample number"))?.min(len);
    let (samples, mut taken, mut swapped) = (Array::with_capacity(vm, count)?, Vec::new(), HashMap::new());
    for place in 0..count {
        let drawn = draw(vm, source, len - place)?;
        let index = if count <= MOST_COUNTED_OFF {
            let index = taken.iter().fold(drawn, |index, &earlier| index + usize::from(earlier <= index));
            taken.insert(index - drawn, index);
            index
        } else {
            let displaced = swapped.get(&place).copied().unwrap_or(place);
            swapped.insert(place + drawn, displaced).unwrap_or(place + drawn)
        };
        // The source's `rand` may have shortened the Array.
        let Some(element) = array.get(index) else { return Ok(Array::new(vm).into()) };
        samples.push(vm, element)?;
    }
    Ok(samples.into())
}
