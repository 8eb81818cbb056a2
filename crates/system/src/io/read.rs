//! Reading bytes and characters.

use super::input::{fill, fill_more, fill_to, prepare_reading, prepare_reading_bytes, read_stretch, try_fill};
use super::scheduled::hook_result;
use super::stream::{BUFFER_SIZE, Kind};
use super::text::{Appetite, fill_text};
use super::transfer::{Private, blocking_call, call_hook};
use super::{Io, buffer};
use crate::errno::error_of_class;
use crate::fiber::scheduler;
use crate::os::descriptor::set_nonblocking;
use boule_core::protocol::arguments::strict_flag;
use boule_core::strings::string;
use boule_text::characters;
use boule_vm::Builtin::{ArgumentError, EOFError, IOError, RangeError};
use boule_vm::Scan;
use boule_vm::{Encoding, Keywords, NIL, Nilable, Result, Str, Value, Vm, method, sym};
use std::os::unix::fs::FileExt;

/// No message is longer, and no pipe or socket holds more.
const LARGEST_MESSAGE: usize = 1 << 24;

pub(super) fn or_eof<T>(vm: &Vm, item: Option<T>) -> Result<T> {
    item.ok_or_else(|| vm.error(EOFError, "end of file reached"))
}

fn checked_target(vm: &Vm, target: Option<Nilable<Str>>) -> Result<Option<Str>> {
    let target = target.and_then(|target| target.0);
    target.map(|target| vm.check_frozen(target.into())).transpose().map(|_| target)
}

/// Runs `fill` with the caller's String, if it has given one, safe from changes.
fn with_locked<T>(vm: &mut Vm, target: Option<Str>, fill: impl FnOnce(&mut Vm) -> Result<T>) -> Result<T> {
    target.inspect(|target| target.set_locked(true));
    let result = fill(vm);
    target.inspect(|target| target.set_locked(false));
    result
}

fn overwrite(vm: &Vm, target: Str, bytes: &[u8]) -> Result<Str> {
    vm.check_frozen(target.into())?;
    // Bytes that it shares are then not copied first.
    target.truncate(0);
    target.append(vm, bytes).map(|()| target)
}

/// Moves up to `count` bytes that were read ahead to the caller's String, which keeps its encoding, or to a new one.
fn take(vm: &Vm, io: Io, count: usize, target: Option<Str>) -> Result<Str> {
    let bytes = &io.view(vm).input.bytes()[..count.min(io.view(vm).input.len())];
    let string = match target {
        Some(target) => overwrite(vm, target, bytes)?,
        None => Str::from_bytes(vm, bytes, Encoding::BINARY),
    };
    io.edit(vm).input.consume(count);
    Ok(string)
}

#[inline]
pub(super) fn take_text(vm: &Vm, io: Io, count: usize, dropped: usize) -> Str {
    let (encoding, ahead) = (io.view(vm).coding.of_text(vm), io.edit(vm).text_ahead());
    let string = Str::from_bytes(vm, &ahead.bytes()[..count.min(ahead.len()).saturating_sub(dropped)], encoding);
    ahead.consume(count);
    string
}

pub(super) fn length(vm: &Vm, count: i64) -> Result<usize> {
    count.try_into().map_err(|_| vm.error(ArgumentError, format!("negative length {count} given")))
}

/// Reads ahead until there are `count` bytes, or for `usize::MAX` to the end. It asks for just what is missing: a
/// message must not be cut, and another process, or `sysread`, may want what follows.
fn fill_exactly(vm: &mut Vm, io: Io, count: usize) -> Result<()> {
    let fill_once = |vm: &mut Vm| match count {
        usize::MAX => fill_more(vm, io),
        _ => fill(vm, io, (count - io.view(vm).input.len()).min(LARGEST_MESSAGE)),
    };
    while io.view(vm).input.len() < count && fill_once(vm)? {}
    Ok(())
}

/// Takes up to `count` bytes. A long stretch of a file goes straight into the String.
fn read_bytes(vm: &mut Vm, io: Io, count: usize, target: Option<Str>) -> Result<Str> {
    let least_direct = if target.is_some() { 16 * BUFFER_SIZE } else { BUFFER_SIZE };
    if io.view(vm).kind != Kind::Regular || count.saturating_sub(io.view(vm).input.len()) <= least_direct {
        return with_locked(vm, target, |vm| fill_exactly(vm, io, count)).and_then(|()| take(vm, io, count, target));
    }
    let string = read_stretch(vm, io, count)?;
    // The file may have grown, or be one whose size says nothing.
    let missing = if count == usize::MAX { count } else { count - string.len() };
    fill_exactly(vm, io, missing).inspect_err(|_| io.edit(vm).input.unread(string.bytes(vm)))?;
    string.append(vm, &io.view(vm).input.bytes()[..missing.min(io.view(vm).input.len())])?;
    io.edit(vm).input.consume(missing);
    target.map_or(Ok(string), |target| overwrite(vm, target, string.bytes(vm)))
}

pub(super) fn read_all(vm: &mut Vm, io: Io, target: Option<Str>) -> Result<Str> {
    prepare_reading(vm, io)?;
    if !io.view(vm).coding.converts_input() {
        return read_bytes(vm, io, usize::MAX, target)
            .inspect(|text| text.set_encoding(io.view(vm).coding.of_text(vm)));
    }
    while fill_text(vm, io, Appetite::Everything)? {}
    let text = take_text(vm, io, usize::MAX, 0);
    target.map_or(Ok(text), |target| string::replace(vm, target, text))
}

#[method(IO, "read")]
pub(super) fn read(
    vm: &mut Vm,
    io: Io,
    count: Option<Nilable<i64>>,
    target: Option<Nilable<Str>>,
) -> Result<Option<Str>> {
    let target = checked_target(vm, target)?;
    let Some(count) = count.and_then(|count| count.0) else { return read_all(vm, io, target).map(Some) };
    let count = length(vm, count)?;
    prepare_reading_bytes(vm, io)?;
    Ok(Some(read_bytes(vm, io, count, target)?).filter(|bytes| !bytes.is_empty() || count == 0))
}

fn largest_read(vm: &Vm, io: Io, count: usize) -> usize {
    count.min(if io.view(vm).kind == Kind::Regular { i32::MAX as usize } else { LARGEST_MESSAGE })
}

#[method(IO, "readpartial")]
fn readpartial(vm: &mut Vm, io: Io, count: i64, target: Option<Nilable<Str>>) -> Result<Str> {
    let (count, target) = (length(vm, count)?, checked_target(vm, target)?);
    prepare_reading_bytes(vm, io)?;
    while count > 0
        && io.view(vm).input.is_empty()
        && with_locked(vm, target, |vm| fill(vm, io, largest_read(vm, io, count)))?
    {}
    let has_more = count == 0 || !io.view(vm).input.is_empty();
    or_eof(vm, has_more.then_some(take(vm, io, count, target)?))
}

#[method(IO, "sysread")]
fn sysread(vm: &mut Vm, io: Io, count: i64, target: Option<Nilable<Str>>) -> Result<Str> {
    match count {
        ..0 => return Err(vm.error(ArgumentError, "negative length")),
        0 => return Ok(checked_target(vm, target)?.unwrap_or_else(|| Str::from_bytes(vm, b"", Encoding::BINARY))),
        _ => prepare_reading_bytes(vm, io)?,
    }
    if io.view(vm).has_input() {
        return Err(vm.error(IOError, "sysread for buffered IO"));
    }
    readpartial(vm, io, count, target)
}

/// Whether a call that does not block should raise rather than return a Symbol.
pub(super) fn raises(vm: &mut Vm, keywords: Keywords<'_>) -> Result<bool> {
    let [exception] = keywords.take(vm, [sym!("exception")])?;
    match exception {
        Some(NIL) => Err(vm.error(ArgumentError, "expected true or false as exception: nil")),
        Some(exception) => strict_flag(vm, exception, "exception"),
        None => Ok(true),
    }
}

/// The answer of a call that would have blocked: a Symbol, or `IO::EAGAINWaitReadable` or its twin.
pub fn would_block(vm: &Vm, raises: bool, is_reading: bool, what: &str) -> Result<Value> {
    let (class, symbol) = match is_reading {
        true => ("IO::EAGAINWaitReadable", sym!("wait_readable")),
        false => ("IO::EAGAINWaitWritable", sym!("wait_writable")),
    };
    if !raises {
        return Ok(symbol.into());
    }
    Err(error_of_class(vm, vm.class_named(class), libc::EAGAIN, &format!(" - {what} would block")))
}

pub(super) fn stop_blocking(vm: &mut Vm, io: Io) -> Result<()> {
    let fd = io.view(vm).descriptor(vm)?;
    if io.view(vm).kind == Kind::Socket {
        Ok(())
    } else {
        set_nonblocking(fd, true).map_err(|error| io.view(vm).failure(vm, &error, "fcntl"))
    }
}

#[method(IO, "read_nonblock")]
fn read_nonblock(
    vm: &mut Vm,
    io: Io,
    count: i64,
    target: Option<Nilable<Str>>,
    keywords: Keywords<'_>,
) -> Result<Value> {
    raises(vm, keywords).and_then(|raises| read_available(vm, io, count, target, raises))
}

pub fn read_available(vm: &mut Vm, io: Io, count: i64, target: Option<Nilable<Str>>, raises: bool) -> Result<Value> {
    let (count, target) = (length(vm, count)?, checked_target(vm, target)?);
    prepare_reading_bytes(vm, io)?;
    if count > 0 && io.view(vm).input.is_empty() {
        stop_blocking(vm, io)?;
        if try_fill(vm, io, largest_read(vm, io, count))?.is_none() {
            return would_block(vm, raises, true, "read");
        }
    }
    match take(vm, io, count, target)? {
        bytes if count == 0 || !bytes.is_empty() => Ok(bytes.into()),
        _ => or_eof(vm, (!raises).then_some(NIL)),
    }
}

#[method(IO, "pread")]
fn pread(vm: &mut Vm, io: Io, count: i64, offset: i64, target: Option<Nilable<Str>>) -> Result<Str> {
    let count = count.try_into().map_err(|_| vm.error(ArgumentError, "negative string size (or size too big)"))?;
    let target = checked_target(vm, target)?;
    if count == 0 {
        return Ok(target.unwrap_or_else(|| Str::from_bytes(vm, b"", Encoding::BINARY)));
    }
    prepare_reading_bytes(vm, io)?;
    let mut space = Private::zeroed(vm, count)?;
    let (read, bytes) = match scheduler::with_hook(vm, sym!("io_pread"))? {
        Some(scheduler) => {
            let bytes = space.into_string();
            let answer = buffer::lend(vm, bytes, 0, |vm, buffer| {
                let arguments = [io.into(), buffer, vm.integer(offset), vm.value(count), 0.into()];
                call_hook(vm, io, scheduler, sym!("io_pread"), &arguments)
            })?;
            (hook_result(vm, answer, count)?, bytes)
        }
        None => {
            let room = space.bytes_mut(vm)?;
            (blocking_call(vm, io, |file| file.read_at(room, offset as u64))?, space.into_string())
        }
    };
    bytes.truncate(read.map_err(|error| io.view(vm).failure(vm, &error, "rb_io_pread"))?);
    or_eof(vm, (!bytes.is_empty()).then_some(()))?;
    target.map_or(Ok(bytes), |target| overwrite(vm, target, bytes.bytes(vm)))
}

#[method(IO, "eof?", "eof")]
fn is_eof(vm: &mut Vm, io: Io) -> Result<bool> {
    prepare_reading(vm, io)?;
    Ok(io.view(vm).text.is_empty() && fill_to(vm, io, 1)? == 0)
}

#[method(IO, "getbyte", "__getbyte")]
fn getbyte(vm: &mut Vm, io: Io) -> Result<Option<u8>> {
    prepare_reading_bytes(vm, io)?;
    fill_to(vm, io, 1)?;
    Ok(io.view(vm).input.bytes().first().copied().inspect(|_| io.edit(vm).input.consume(1)))
}

#[method(IO, "readbyte")]
fn readbyte(vm: &mut Vm, io: Io) -> Result<u8> {
    getbyte(vm, io).and_then(|byte| or_eof(vm, byte))
}

/// Where the character at an offset in the text ends, reading ahead as far as it takes to know.
pub(super) fn character_end(vm: &mut Vm, io: Io, start: usize) -> Result<usize> {
    loop {
        let encoding = io.view(vm).coding.of_text(vm);
        let bytes = io.edit(vm).text_ahead().bytes().get(start..).unwrap_or_default();
        let len = bytes.len();
        match bytes.first().map_or(Scan::Incomplete, |_| encoding.scheme().scan(bytes)) {
            Scan::Char(len) => return Ok(start + len),
            Scan::Invalid(_) => return Ok(start + encoding.unit().min(len)),
            Scan::Incomplete if fill_text(vm, io, Appetite::Character)? => {}
            Scan::Incomplete if io.view(vm).coding.converts_input() => return Ok(start + encoding.unit().min(len)),
            Scan::Incomplete => return Ok(start + len),
        }
    }
}

#[method(IO, "getc", "__getc")]
fn getc(vm: &mut Vm, io: Io) -> Result<Option<Str>> {
    prepare_reading(vm, io)?;
    let len = character_end(vm, io, 0)?;
    Ok((len > 0).then(|| take_text(vm, io, len, 0)))
}

#[method(IO, "readchar")]
fn readchar(vm: &mut Vm, io: Io) -> Result<Str> {
    getc(vm, io).and_then(|char| or_eof(vm, char))
}

#[method(IO, "ungetbyte")]
fn ungetbyte(vm: &mut Vm, io: Io, bytes: Value) -> Result<()> {
    prepare_reading_bytes(vm, io)?;
    match bytes.as_big_integer() {
        Some(number) => io.edit(vm).input.unread(&[number & 0xff_u8]),
        None if bytes.is_nil() => {}
        None => vm.convert(bytes).map(|bytes: Str| io.edit(vm).input.unread(bytes.bytes(vm)))?,
    }
    Ok(())
}

#[method(IO, "ungetc")]
fn ungetc(vm: &mut Vm, io: Io, char: Value) -> Result<()> {
    prepare_reading(vm, io)?;
    if !char.is_integer() {
        return vm.convert(char).map(|text: Str| io.edit(vm).text_ahead().unread(text.bytes(vm)));
    }
    let (code, mut buffer) = (vm.convert::<i64>(char)?, [0; 8]);
    let bytes = code
        .try_into()
        .ok()
        .and_then(|code| characters::encode_char(code, io.view(vm).coding.of_text(vm), &mut buffer));
    let bytes = bytes.ok_or_else(|| vm.error(RangeError, format!("{code} out of char range")))?;
    io.edit(vm).text_ahead().unread(bytes);
    Ok(())
}
