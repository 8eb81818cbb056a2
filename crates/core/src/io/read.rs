//! Reading bytes, characters and lines.

use super::stream::{BUFFER_SIZE, fill, prepare_reading};
use super::{Io, with_file};
use crate::encoding::{default_external, transcode};
use crate::string::{chomp_separator, encode_char, enumerator, replace};
use boule_vm::Builtin::{ArgumentError, EOFError, RangeError};
use boule_vm::{Array, Block, Encoding, Keywords, NIL, Nilable, Result, Str, Value, Vm, method, sym};
use std::os::unix::fs::FileExt;

fn or_eof<T>(vm: &Vm, item: Option<T>) -> Result<T> {
    item.ok_or_else(|| vm.error(EOFError, "end of file reached"))
}

fn external(vm: &Vm, io: Io) -> Encoding {
    io.external.unwrap_or_else(|| default_external(vm))
}

/// Reads ahead until there are `count` bytes, or no more. Returns how many of them there are.
fn fill_to(vm: &mut Vm, io: Io, count: usize) -> Result<usize> {
    loop {
        let have = io.edit(vm).buffered().len();
        if have >= count || !fill(vm, io, have.clamp(BUFFER_SIZE, 1 << 20))? {
            return Ok(io.buffered().len().min(count));
        }
    }
}

pub(super) fn skip_byte_order_mark(vm: &mut Vm, io: Io) -> Result<()> {
    const MARK: &[u8] = "\u{feff}".as_bytes();
    fill_to(vm, io, MARK.len())?;
    if io.buffered().starts_with(MARK) {
        io.edit(vm).consume(MARK.len());
    }
    Ok(())
}

/// Takes up to `count` of the bytes that were read ahead.
fn take(vm: &Vm, io: Io, count: usize, encoding: Encoding) -> Result<Str> {
    let count = count.min(io.buffered().len());
    let string = Str::with_capacity(vm, count, encoding)?;
    string.append(vm, &io.buffered()[..count])?;
    io.edit(vm).consume(count);
    Ok(string)
}

fn take_text(vm: &mut Vm, io: Io, count: usize) -> Result<Str> {
    let string = take(vm, io, count, external(vm, io))?;
    io.internal.map_or(Ok(string), |internal| transcode(vm, string, internal))
}

/// Moves bytes into the caller's String, if there is one, which keeps its encoding.
fn deliver(vm: &Vm, bytes: Str, target: Option<Nilable<Str>>) -> Result<Str> {
    let Some(Nilable(Some(target))) = target else { return Ok(bytes) };
    vm.check_frozen(target.into())?;
    bytes.set_encoding(target.encoding());
    replace(vm, target, bytes)
}

fn length(vm: &Vm, count: i64) -> Result<usize> {
    count.try_into().map_err(|_| vm.error(ArgumentError, format!("negative length {count} given")))
}

#[method(IO, "read")]
fn read(vm: &mut Vm, io: Io, count: Option<Nilable<i64>>, target: Option<Nilable<Str>>) -> Result<Option<Str>> {
    let count = count.and_then(|count| count.0).map(|count| length(vm, count)).transpose()?;
    prepare_reading(vm, io)?;
    let available = fill_to(vm, io, count.unwrap_or(usize::MAX))?;
    let Some(count) = count else {
        let text = take_text(vm, io, available)?;
        let encoding = text.encoding();
        return deliver(vm, text, target).inspect(|text| text.set_encoding(encoding)).map(Some);
    };
    let bytes = deliver(vm, take(vm, io, available, Encoding::BINARY)?, target)?;
    Ok((available > 0 || count == 0).then_some(bytes))
}

#[method(IO, "readpartial", "sysread")]
fn readpartial(vm: &mut Vm, io: Io, count: i64, target: Option<Nilable<Str>>) -> Result<Str> {
    let count = length(vm, count)?;
    prepare_reading(vm, io)?;
    let has_more = count == 0 || !io.buffered().is_empty() || fill(vm, io, count.min(1 << 20))?;
    let bytes = deliver(vm, take(vm, io, count, Encoding::BINARY)?, target)?;
    or_eof(vm, has_more.then_some(bytes))
}

#[method(IO, "pread")]
fn pread(vm: &mut Vm, io: Io, count: i64, offset: i64, target: Option<Nilable<Str>>) -> Result<Str> {
    prepare_reading(vm, io)?;
    let bytes = Str::from_bytes(vm, b"", Encoding::BINARY);
    bytes.resize(vm, length(vm, count)?)?;
    let read = io.open_file(vm)?.read_at(bytes.bytes_mut(vm)?, offset as u64);
    bytes.truncate(with_file(vm, io, "rb_io_pread", |_| read)?);
    or_eof(vm, (count == 0 || !bytes.is_empty()).then_some(()))?;
    deliver(vm, bytes, target)
}

#[method(IO, "eof?", "eof")]
fn is_eof(vm: &mut Vm, io: Io) -> Result<bool> {
    prepare_reading(vm, io)?;
    Ok(fill_to(vm, io, 1)? == 0)
}

#[method(IO, "getbyte")]
fn getbyte(vm: &mut Vm, io: Io) -> Result<Option<u8>> {
    is_eof(vm, io)?;
    Ok(io.buffered().first().copied().inspect(|_| io.edit(vm).consume(1)))
}

#[method(IO, "readbyte")]
fn readbyte(vm: &mut Vm, io: Io) -> Result<u8> {
    getbyte(vm, io).and_then(|byte| or_eof(vm, byte))
}

/// Extends the first `count` bytes to the end of the character that they stop in.
fn complete_character(vm: &mut Vm, io: Io, mut count: usize) -> Result<usize> {
    let is_cut = |bytes: &[u8]| {
        let lead = (bytes.len().saturating_sub(3)..bytes.len()).rfind(|&at| bytes[at] >= 0xc0);
        lead.is_some_and(|lead| std::str::from_utf8(&bytes[lead..]).is_err_and(|error| error.error_len().is_none()))
    };
    while external(vm, io) == Encoding::UTF_8
        && io.buffered().get(..count).is_some_and(is_cut)
        && fill_to(vm, io, count + 1)? > count
        && io.buffered()[count] & 0xc0 == 0x80
    {
        count += 1;
    }
    Ok(count)
}

#[method(IO, "getc")]
fn getc(vm: &mut Vm, io: Io) -> Result<Option<Str>> {
    if is_eof(vm, io)? {
        return Ok(None);
    }
    let count = complete_character(vm, io, 1)?;
    take_text(vm, io, count).map(Some)
}

#[method(IO, "readchar")]
fn readchar(vm: &mut Vm, io: Io) -> Result<Str> {
    getc(vm, io).and_then(|char| or_eof(vm, char))
}

#[method(IO, "ungetbyte")]
fn ungetbyte(vm: &mut Vm, io: Io, bytes: Value) -> Result<()> {
    prepare_reading(vm, io)?;
    match bytes.as_fixnum() {
        Some(byte) => io.edit(vm).unread(&[byte as u8]),
        None if bytes.is_nil() => {}
        None => vm.convert(bytes).map(|bytes: Str| io.edit(vm).unread(bytes.bytes(vm)))?,
    }
    Ok(())
}

#[method(IO, "ungetc")]
fn ungetc(vm: &mut Vm, io: Io, char: Value) -> Result<()> {
    let (encoding, mut buffer) = (external(vm, io), [0; 4]);
    let string = match char.as_fixnum() {
        Some(code) => {
            let bytes = code.try_into().ok().and_then(|code| encode_char(code, encoding, &mut buffer));
            Str::from_bytes(
                vm,
                bytes.ok_or_else(|| vm.error(RangeError, format!("{code} out of char range")))?,
                encoding,
            )
        }
        None => vm.convert(char)?,
    };
    ungetbyte(vm, io, string.into())
}

/// How `gets` and its kin were asked to cut lines.
struct Lines {
    separator: Option<Vec<u8>>,
    is_paragraphs: bool,
    limit: usize,
    chomp: bool,
}

impl Lines {
    fn new(vm: &mut Vm, first: Option<Value>, second: Option<Value>, keywords: Keywords<'_>) -> Result<Self> {
        let (separator, limit) = match (first, second) {
            (Some(separator), Some(limit)) => (separator, limit),
            (Some(NIL), None) => (NIL, NIL),
            (Some(only), None) if let Some(separator) = vm.try_to_string(only)? => (separator.into(), NIL),
            _ => (vm.global(sym!("$/"))?, first.unwrap_or(NIL)),
        };
        let (Nilable::<Str>(separator), Nilable::<i64>(limit)) = (vm.convert(separator)?, vm.convert(limit)?);
        let is_paragraphs = separator.is_some_and(Str::is_empty);
        Ok(Self {
            separator: separator.map(|separator| if is_paragraphs { b"\n\n" } else { separator.bytes(vm) }.to_vec()),
            is_paragraphs,
            limit: limit.and_then(|limit| limit.try_into().ok()).unwrap_or(usize::MAX),
            chomp: keywords.get(vm, sym!("chomp")).is_some_and(Value::is_truthy),
        })
    }

    fn skip_blank_lines(&self, vm: &mut Vm, io: Io) -> Result<()> {
        while self.is_paragraphs && !is_eof(vm, io)? && io.buffered().starts_with(b"\n") {
            io.edit(vm).consume(1);
        }
        Ok(())
    }

    /// Reads ahead to the end of the next line, and returns its length.
    fn measure(&self, vm: &mut Vm, io: Io) -> Result<usize> {
        let mut searched: usize = 0;
        loop {
            let bytes = io.edit(vm).buffered();
            let bytes = &bytes[..bytes.len().min(self.limit)];
            if let Some(separator) = &self.separator {
                let from = searched.saturating_sub(separator.len()).min(bytes.len());
                if let Some(at) = memchr::memmem::find(&bytes[from..], separator) {
                    return Ok(from + at + separator.len());
                }
            }
            searched = bytes.len();
            if searched == self.limit {
                return complete_character(vm, io, searched);
            }
            if !fill(vm, io, BUFFER_SIZE)? {
                return Ok(searched);
            }
        }
    }

    fn next(&self, vm: &mut Vm, io: Io) -> Result<Option<Str>> {
        prepare_reading(vm, io)?;
        self.skip_blank_lines(vm, io)?;
        let len = self.measure(vm, io)?;
        if len == 0 {
            return Ok((self.limit == 0).then(|| Str::from_bytes(vm, b"", external(vm, io))));
        }
        let line = take_text(vm, io, len)?;
        let is_cut_short =
            len >= self.limit && !self.separator.as_ref().is_some_and(|separator| line.bytes(vm).ends_with(separator));
        if let (Some(separator), true) = (&self.separator, self.chomp) {
            line.truncate(chomp_separator(line.bytes(vm), separator));
        }
        self.skip_blank_lines(vm, io)?;
        if !is_cut_short {
            io.edit(vm).lineno += 1;
            vm.set_global(sym!("$."), Value::small(io.lineno))?;
        }
        Ok(Some(line))
    }

    fn each(&self, vm: &mut Vm, io: Io, name: &str, mut visit: impl FnMut(&mut Vm, Str) -> Result<()>) -> Result<()> {
        if self.limit == 0 {
            return Err(vm.error(ArgumentError, format!("invalid limit: 0 for {name}")));
        }
        while let Some(line) = self.next(vm, io)? {
            visit(vm, line)?;
        }
        Ok(())
    }
}

#[method(IO, "gets")]
fn gets(
    vm: &mut Vm,
    io: Io,
    first: Option<Value>,
    second: Option<Value>,
    keywords: Keywords<'_>,
) -> Result<Option<Str>> {
    let line = Lines::new(vm, first, second, keywords)?.next(vm, io)?;
    vm.set_last_line(vm.value(line));
    Ok(line)
}

#[method(IO, "readline")]
fn readline(vm: &mut Vm, io: Io, first: Option<Value>, second: Option<Value>, keywords: Keywords<'_>) -> Result<Str> {
    gets(vm, io, first, second, keywords).and_then(|line| or_eof(vm, line))
}

#[method(IO, "readlines", "to_a")]
fn readlines(
    vm: &mut Vm,
    io: Io,
    first: Option<Value>,
    second: Option<Value>,
    keywords: Keywords<'_>,
) -> Result<Array> {
    let lines = Array::new(vm);
    Lines::new(vm, first, second, keywords)?.each(vm, io, "readlines", |vm, line| lines.push(vm, line.into()))?;
    Ok(lines)
}

#[method(IO, "each_line", "each")]
fn each_line(
    vm: &mut Vm,
    io: Io,
    first: Option<Value>,
    second: Option<Value>,
    keywords: Keywords<'_>,
    block: Block,
) -> Result<Value> {
    if !block.is_given() {
        return enumerator(vm, io.into(), sym!("each_line"), &[first, second], Some(keywords));
    }
    Lines::new(vm, first, second, keywords)?
        .each(vm, io, "each_line", |vm, line| vm.call_block(block, &[line.into()]).map(drop))?;
    Ok(io.into())
}

#[method(IO, "lineno")]
fn lineno(vm: &mut Vm, io: Io) -> Result<i64> {
    prepare_reading(vm, io).map(|()| io.lineno)
}

#[method(IO, "lineno=")]
fn set_lineno(vm: &mut Vm, io: Io, lineno: Value) -> Result<Value> {
    prepare_reading(vm, io)?;
    let number = crate::format::to_int(vm, lineno)?;
    io.edit(vm).lineno = number.into();
    Ok(lineno)
}
