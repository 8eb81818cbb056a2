//! A String as bytes, whatever its encoding.

use super::TextOfString;
use super::slice::{range_span, span, splice};
use crate::protocol::range::range_parts;
use boule_text::characters::Text;
use boule_vm::Builtin::{ArgumentError, IndexError, RangeError, TypeError};
use boule_vm::{Arguments, Array, Block, Encoding, Rest, Result, Str, Validity, Value, Vm, method, sym};
use dashu_int::IBig;
use std::ops::Range;

#[method(String, "bytesize", "__bytesize", intrinsic = StringByteSize)]
fn bytesize(_: &Vm, string: Str) -> Value {
    Value::small(string.len() as i64)
}

fn byte_index(string: Str, index: i64) -> Option<usize> {
    Some(if index < 0 { index + string.len() as i64 } else { index } as usize).filter(|&index| index < string.len())
}

#[method(String, "getbyte", "__getbyte", intrinsic = StringGetByte)]
fn getbyte(vm: &Vm, string: Str, index: i64) -> Option<Value> {
    byte_index(string, index).map(|index| Value::small(string.bytes(vm)[index].into()))
}

/// The low eight bits of an Integer of any size.
fn low_byte(vm: &mut Vm, value: Value) -> Result<u8> {
    match value.as_fixnum() {
        Some(small) => Ok(small as u8),
        None => Ok(vm.convert::<IBig>(value)? & 0xff_u8),
    }
}

#[method(String, "setbyte", mutates, intrinsic = StringSetByte)]
fn setbyte(vm: &mut Vm, string: Str, index: i64, value: Value) -> Result<Value> {
    let byte = low_byte(vm, value)?;
    let index =
        byte_index(string, index).ok_or_else(|| vm.error(IndexError, format!("index {index} out of string")))?;
    let validity = match string.known_validity() {
        _ if string.encoding() == Encoding::BINARY && !byte.is_ascii() => Some(Validity::Valid),
        Some(Validity::Ascii) => byte.is_ascii().then_some(Validity::Ascii),
        known => {
            known.filter(|_| Text::of(vm, string).has_plain_ascii() && (byte | string.bytes(vm)[index]).is_ascii())
        }
    };
    string.bytes_mut(vm)?[index] = byte;
    string.set_validity(validity);
    Ok(value)
}

#[method(String, "byteslice", borrows(range, receiver))]
fn byteslice(vm: &mut Vm, string: Str, index: Value, count: Option<i64>) -> Result<Option<Str>> {
    let range = match (count, if count.is_none() { range_parts(vm, index)? } else { None }) {
        (Some(count), _) => span(vm.convert(index)?, count, string.len()),
        (None, Some(range)) => range_span(vm, range, string)?,
        (None, None) => byte_index(string, vm.convert(index)?).map(|index| index..index + 1),
    };
    Ok(range.map(|range| string.substring(vm, range)))
}

pub(super) fn check_boundary(vm: &Vm, string: Str, offset: usize) -> Result<()> {
    if offset <= string.len() && Text::at_places(vm, string).is_boundary(offset) {
        return Ok(());
    }
    Err(vm.error(IndexError, format!("offset {offset} does not land on character boundary")))
}

/// The bytes that a Range, or an index and a length, select.
fn selected_bytes(vm: &mut Vm, string: Str, selector: &[Value]) -> Result<Range<usize>> {
    match *selector {
        [] => Ok(0..string.len()),
        [value] => {
            let range = range_parts(vm, value)?.ok_or_else(|| vm.wrong_type(value, "Range"))?;
            if let Some(range) = range_span(vm, range, string)? {
                return Ok(range);
            }
            let inspected = vm.inspect_text(value)?;
            Err(vm.error(RangeError, format!("{inspected} out of range")))
        }
        [index, count, ..] => match (vm.convert(index)?, vm.convert(count)?) {
            (_, count @ ..0) => Err(vm.error(IndexError, format!("negative length {count}"))),
            (index, count) => span(index, count, string.len())
                .ok_or_else(|| vm.error(IndexError, format!("index {index} out of string"))),
        },
    }
}

#[method(String, "bytesplice", mutates)]
fn bytesplice(vm: &mut Vm, string: Str, arguments: Rest<'_>) -> Result<Str> {
    let source_at = match arguments.len() {
        2 => 1,
        3 if !arguments[0].is_integer() => 1,
        3 | 5 => 2,
        given => {
            return Err(
                vm.error(ArgumentError, format!("wrong number of arguments (given {given}, expected 2, 3, or 5)"))
            );
        }
    };
    let target = selected_bytes(vm, string, &arguments[..source_at])?;
    let source: Str = vm.convert(arguments[source_at])?;
    let part = selected_bytes(vm, source, &arguments[source_at + 1..])?;
    for (string, offset) in [(string, target.start), (string, target.end), (source, part.start), (source, part.end)] {
        check_boundary(vm, string, offset)?;
    }
    splice(vm, string, target, source.substring(vm, part))
}

#[method(String, "append_as_bytes", mutates, borrows(strings))]
fn append_as_bytes(vm: &mut Vm, string: Str, tails: Rest<'_>) -> Result<Str> {
    if let Some(&wrong) = tails.iter().find(|tail| tail.as_string().is_none() && !tail.is_integer()) {
        let class = vm.class_name_of(wrong);
        return Err(vm.error(TypeError, format!("wrong argument type {class} (expected String or Integer)")));
    }
    let (len, known) = (string.len(), string.known_validity());
    for &tail in tails.iter() {
        match tail.as_string() {
            Some(tail) => string.append(vm, &tail.bytes(vm)[..if tail == string { len } else { tail.len() }])?,
            None => low_byte(vm, tail).and_then(|byte| string.append(vm, &[byte]))?,
        }
    }
    string.set_validity(match (known, string.encoding().validate(&string.bytes(vm)[len..])) {
        (None | Some(Validity::Broken), _) | (_, Validity::Broken) => None,
        (_, Validity::Ascii) => known,
        (_, Validity::Valid) => Some(Validity::Valid),
    });
    Ok(string)
}

#[method(String, "bytes")]
fn bytes(vm: &mut Vm, string: Str, block: Block) -> Result<Value> {
    if block.is_given() {
        return vm.send_with(string.into(), sym!("__each_byte"), Arguments::positional(&[]), block);
    }
    let bytes = Array::with_capacity(vm, string.len())?;
    bytes.resize(vm, string.len())?;
    for (element, &byte) in bytes.edit(vm, 0..string.len())?.iter_mut().zip(string.bytes(vm)) {
        *element = Value::small(byte.into());
    }
    Ok(bytes.into())
}

#[method(String, "b", borrows(receiver))]
fn binary_copy(vm: &Vm, string: Str) -> Str {
    let copy = string.duplicate(vm);
    copy.set_encoding(Encoding::BINARY);
    copy
}

#[method(String, "sum")]
fn sum(vm: &Vm, string: Str, bits: Option<i64>) -> u64 {
    let total = string.bytes(vm).iter().map(|&byte| u64::from(byte)).sum();
    match bits.unwrap_or(16) {
        bits @ 1..64 => total & ((1 << bits) - 1),
        _ => total,
    }
}
