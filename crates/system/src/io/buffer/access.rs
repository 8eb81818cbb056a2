//! Reading and writing a buffer's bytes.

use super::{Buffer, READONLY, State, bytes_mut, failure, natural};
use boule_core::strings::encoding;
use boule_vm::Builtin::ArgumentError;
use boule_vm::{Encoding, Gc, Nilable, Result, Str, Symbol, Value, Vm, method};
use dashu_int::{IBig, UBig};
use std::cmp::Ordering;
use std::ops::Range;

fn or_default(vm: &mut Vm, value: Option<Value>, what: &str) -> Result<Option<usize>> {
    value.and_then(Value::non_nil).map(|value| natural(vm, value, what)).transpose()
}

pub(super) fn within(vm: &Vm, buffer: Buffer, offset: usize, length: Option<usize>) -> Result<Range<usize>> {
    match length {
        None if offset > buffer.view(vm).size => {
            Err(vm.error(ArgumentError, "The given offset is bigger than the buffer size!"))
        }
        None => Ok(offset..buffer.view(vm).size),
        Some(length) if offset + length <= buffer.view(vm).size => Ok(offset..offset + length),
        _ => Err(vm.error(ArgumentError, "Specified offset+length is bigger than the buffer size!")),
    }
}

pub(super) fn span(vm: &mut Vm, buffer: Buffer, offset: Option<Value>, length: Option<Value>) -> Result<Range<usize>> {
    let (offset, length) = (or_default(vm, offset, "Offset")?, or_default(vm, length, "Length")?);
    within(vm, buffer, offset.unwrap_or(0), length)
}

#[method(IO::Buffer, "slice")]
fn slice(vm: &mut Vm, buffer: Buffer, offset: Option<Value>, length: Option<Value>) -> Result<Buffer> {
    let span = span(vm, buffer, offset, length)?;
    let owner = buffer.view(vm).owner.or(buffer.view(vm).memory.as_ref().map(|_| buffer));
    let (start, size, flags) = (buffer.view(vm).start + span.start, span.len(), buffer.view(vm).flags & READONLY);
    Ok(Gc::new(
        vm,
        vm.real_class_of(buffer.into()),
        State { memory: None, string: buffer.view(vm).string, owner, start, size, flags },
    ))
}

#[method(IO::Buffer, "get_string")]
fn get_string(
    vm: &mut Vm,
    buffer: Buffer,
    offset: Option<Value>,
    length: Option<Value>,
    encoding: Option<Nilable<Value>>,
) -> Result<Str> {
    let encoding =
        encoding.and_then(|name| name.0).map_or(Ok(Encoding::BINARY), |name| encoding::from_value(vm, name))?;
    let span = span(vm, buffer, offset, length)?;
    Ok(Str::from_bytes(vm, &buffer.view(vm).bytes(vm)?[span], encoding))
}

#[method(IO::Buffer, "set_string")]
fn set_string(
    vm: &mut Vm,
    buffer: Buffer,
    source: Str,
    offset: Option<Value>,
    length: Option<Value>,
    start: Option<Value>,
) -> Result<usize> {
    let (offset, length) = (or_default(vm, offset, "Offset")?.unwrap_or(0), or_default(vm, length, "Length")?);
    let start = or_default(vm, start, "Offset")?.unwrap_or(0);
    let available = source.len().checked_sub(start);
    let available = available
        .ok_or_else(|| vm.error(ArgumentError, "The given source offset is bigger than the source itself!"))?;
    bytes_mut(vm, buffer)?;
    let span = within(vm, buffer, offset, length.or(Some(available)))?;
    let (len, from) = (span.len(), start..start + span.len());
    if len > available {
        return Err(vm.error(ArgumentError, "The computed source range exceeds the size of the source buffer!"));
    }
    let source = if buffer.view(vm).string.is_some_and(|own| own.value() == source.value()) {
        source.duplicate(vm)
    } else {
        source
    };
    bytes_mut(vm, buffer)?[span].copy_from_slice(&source.bytes(vm)[from]);
    Ok(len)
}

#[method(IO::Buffer, "copy")]
fn copy(
    vm: &mut Vm,
    buffer: Buffer,
    source: Buffer,
    offset: Option<Value>,
    length: Option<Value>,
    start: Option<Value>,
) -> Result<usize> {
    let source = Str::from_bytes(vm, source.view(vm).bytes(vm)?, Encoding::BINARY);
    set_string(vm, buffer, source, offset, length, start)
}

#[method(IO::Buffer, "clear")]
fn clear(
    vm: &mut Vm,
    buffer: Buffer,
    byte: Option<i64>,
    offset: Option<Value>,
    length: Option<Value>,
) -> Result<Buffer> {
    let span = span(vm, buffer, offset, length)?;
    bytes_mut(vm, buffer)?[span].fill(byte.unwrap_or(0) as u8);
    Ok(buffer)
}

#[method(IO::Buffer, "<=>")]
fn compare(vm: &Vm, buffer: Buffer, other: Buffer) -> Result<Ordering> {
    Ok((buffer.view(vm).size, buffer.view(vm).bytes(vm)?).cmp(&(other.view(vm).size, other.view(vm).bytes(vm)?)))
}

/// A type such as `:u16`: its letter, which is a capital for big-endian, and its size in bytes.
fn layout(vm: &Vm, name: Value) -> Result<(u8, usize)> {
    match name.as_symbol().map_or(&b""[..], Symbol::bytes) {
        [letter @ (b'U' | b'S'), b'8'] => Ok((*letter, 1)),
        [letter @ (b'u' | b'U' | b's' | b'S'), b'1', b'6'] => Ok((*letter, 2)),
        [letter @ (b'u' | b'U' | b's' | b'S' | b'f' | b'F'), b'3', b'2'] => Ok((*letter, 4)),
        [letter @ (b'u' | b'U' | b's' | b'S' | b'f' | b'F'), b'6', b'4'] => Ok((*letter, 8)),
        [letter @ (b'u' | b'U' | b's' | b'S'), b'1', b'2', b'8'] => Ok((*letter, 16)),
        _ => Err(vm.error(ArgumentError, "Invalid type name!")),
    }
}

fn place(vm: &Vm, buffer: Buffer, offset: usize, size: usize) -> Result<Range<usize>> {
    if offset + size <= buffer.view(vm).size {
        return Ok(offset..offset + size);
    }
    Err(vm.error(
        ArgumentError,
        format!("Type extends beyond end of buffer! (offset={offset} > size={})", buffer.view(vm).size),
    ))
}

#[method(IO::Buffer, "size_of", singleton)]
fn size_of_types(vm: &Vm, _: Value, types: Value) -> Result<usize> {
    let size = |name| layout(vm, name).map(|(_, size)| size);
    types.as_array().map_or_else(|| size(types), |names| names.iter().map(size).sum())
}

#[method(IO::Buffer, "get_value")]
fn get_value(vm: &mut Vm, buffer: Buffer, name: Value, offset: Value) -> Result<Value> {
    let ((letter, size), offset, mut bytes) = (layout(vm, name)?, natural(vm, offset, "Offset")?, [0; 16]);
    bytes[..size].copy_from_slice(&buffer.view(vm).bytes(vm)?[place(vm, buffer, offset, size)?]);
    if letter.is_ascii_uppercase() {
        bytes[..size].reverse();
    }
    let (bits, unused) = (u128::from_le_bytes(bytes), 128 - 8 * size);
    Ok(match (letter.to_ascii_lowercase(), size) {
        (b'f', 4) => vm.float(f32::from_bits(bits as u32).into()),
        (b'f', _) => vm.float(f64::from_bits(bits as u64)),
        (b's', _) => vm.integer((bits << unused) as i128 >> unused),
        _ => vm.big_integer(&UBig::from(bits).into()),
    })
}

#[method(IO::Buffer, "set_value")]
fn set_value(vm: &mut Vm, buffer: Buffer, name: Value, offset: Value, value: Value) -> Result<usize> {
    let ((letter, size), offset) = (layout(vm, name)?, natural(vm, offset, "Offset")?);
    let bits: u128 = match (letter.to_ascii_lowercase(), size) {
        (b'f', 4) => (vm.convert::<f64>(value)? as f32).to_bits().into(),
        (b'f', _) => vm.convert::<f64>(value)?.to_bits().into(),
        _ => vm.convert::<IBig>(value)? & u128::MAX,
    };
    let bytes = &mut bytes_mut(vm, buffer)?[place(vm, buffer, offset, size)?];
    bytes.copy_from_slice(&bits.to_le_bytes()[..size]);
    if letter.is_ascii_uppercase() {
        bytes.reverse();
    }
    Ok(offset + size)
}

/// Combines the bytes with a mask that repeats.
#[method(IO::Buffer, "__mask")]
fn apply_mask(vm: &Vm, buffer: Buffer, mask: Buffer, operator: Symbol) -> Result<Buffer> {
    let (own, pattern) = (buffer.view(vm).bytes(vm)?.as_ptr_range(), mask.view(vm).bytes(vm)?);
    if pattern.is_empty() {
        return Err(failure(vm, "MaskError", "Zero-length mask given!"));
    }
    if own.start < pattern.as_ptr_range().end && pattern.as_ptr() < own.end {
        return Err(failure(vm, "MaskError", "Mask overlaps source buffer!"));
    }
    let (pattern, operator) = (pattern.to_vec(), operator.bytes());
    for (byte, &bits) in bytes_mut(vm, buffer)?.iter_mut().zip(pattern.iter().cycle()) {
        match operator {
            b"&" => *byte &= bits,
            b"|" => *byte |= bits,
            _ => *byte ^= bits,
        }
    }
    Ok(buffer)
}
