//! Reading from a StringIO.

use super::{Io, invalid_argument};
use boule_core::strings::string::{self, chomp_separator, enumerator};
use boule_text::characters::{Text, spelled};
use boule_vm::Builtin::{ArgumentError, EOFError, IOError};
use boule_vm::{Array, Block, Encoding, Keywords, NIL, Nilable, Result, Str, Value, Vm, method, sym};

impl Io {
    fn check_readable(self, vm: &Vm) -> Result<()> {
        if self.can_read(vm) { Ok(()) } else { Err(vm.error(IOError, "not opened for reading")) }
    }

    /// What has yet to be read.
    #[inline]
    fn unread(self, vm: &Vm) -> Result<&[u8]> {
        self.check_readable(vm)?;
        Ok(self
            .buffer
            .view(vm)
            .string
            .and_then(|string| string.bytes(vm).get(self.buffer.view(vm).position..))
            .unwrap_or_default())
    }

    /// Gives the next `len` bytes, and moves on by `consumed`. There must be that many.
    fn take(self, vm: &Vm, len: usize, consumed: usize, encoding: Encoding) -> Str {
        let start = self.buffer.view(vm).position;
        let Some(string) = self.buffer.view(vm).string.filter(|_| consumed > 0) else {
            return Str::from_bytes(vm, b"", encoding);
        };
        self.seek(vm, start + consumed);
        let part = string.substring(vm, start..start + len);
        if part.encoding() != encoding {
            part.set_encoding(encoding);
        }
        part
    }

    /// Puts bytes before the position, over what is there.
    fn push_back(self, vm: &mut Vm, bytes: &[u8]) -> Result<()> {
        self.check_readable(vm)?;
        let Some(string) = self.modifiable(vm)?.filter(|_| !bytes.is_empty()) else { return Ok(()) };
        let position = self.buffer.view(vm).position;
        string.resize(vm, position.max(string.len()))?;
        let start = position.saturating_sub(bytes.len());
        string.splice(vm, start..position, bytes).map(|()| self.seek(vm, start))
    }
}

#[method(StringIO, "eof?", "eof")]
fn is_at_end(vm: &Vm, io: Io) -> Result<bool> {
    Ok(io.unread(vm)?.is_empty())
}

fn fill(vm: &mut Vm, buffer: Str, bytes: Str) -> Result<Str> {
    vm.check_frozen(buffer.into())?;
    buffer.splice(vm, 0..buffer.len(), bytes.bytes(vm)).map(|()| buffer)
}

#[method(StringIO, "read")]
fn read(vm: &mut Vm, io: Io, length: Option<Nilable<i64>>, buffer: Option<Nilable<Str>>) -> Result<Option<Str>> {
    let (left, buffer) = (io.unread(vm)?.len(), buffer.and_then(|buffer| buffer.0));
    let (len, encoding) = match length.and_then(|length| length.0) {
        Some(length @ ..=-1) => return Err(vm.error(ArgumentError, format!("negative length {length} given"))),
        Some(1..) if left == 0 => {
            return buffer.map(|buffer| fill(vm, buffer, Str::new(vm, ""))).transpose().map(|_| None);
        }
        Some(length) => (left.min(length as usize), None),
        None if io.buffer.view(vm).string.is_none() => return Ok(None),
        None => (left, Some(io.encoding(vm))),
    };
    let bytes = io.take(vm, len, len, encoding.unwrap_or(Encoding::BINARY));
    let Some(buffer) = buffer else { return Ok(Some(bytes)) };
    fill(vm, buffer, bytes)?.set_encoding(encoding.unwrap_or(buffer.encoding()));
    Ok(Some(buffer))
}

#[method(StringIO, "pread")]
fn read_at(vm: &mut Vm, io: Io, length: i64, offset: Value, buffer: Option<Value>) -> Result<Value> {
    let buffer = buffer.and_then(Value::non_nil);
    match length {
        ..0 => return Err(vm.error(ArgumentError, format!("negative string size (or size too big): {length}"))),
        0 => return Ok(buffer.unwrap_or_else(|| Str::from_bytes(vm, b"", Encoding::BINARY).into())),
        _ => {}
    }
    let offset: i64 = vm.convert(offset)?;
    let start = usize::try_from(offset)
        .map_err(|_| invalid_argument(vm, &format!(" - pread: Invalid offset argument: {offset}")))?;
    io.check_readable(vm)?;
    let rest =
        io.buffer.view(vm).string.and_then(|string| string.bytes(vm).get(start..)).filter(|rest| !rest.is_empty());
    let rest = rest.ok_or_else(|| vm.error(EOFError, "end of file reached"))?;
    let bytes = Str::from_bytes(vm, &rest[..rest.len().min(length as usize)], Encoding::BINARY);
    buffer.map_or(Ok(bytes), |buffer| vm.convert(buffer).and_then(|buffer| fill(vm, buffer, bytes))).map(Value::from)
}

#[method(StringIO, "getbyte", "__getbyte")]
fn getbyte(vm: &Vm, io: Io) -> Result<Option<u8>> {
    Ok(io.unread(vm)?.first().copied().inspect(|_| io.seek(vm, io.buffer.view(vm).position + 1)))
}

#[method(StringIO, "getc", "__getc")]
fn getc(vm: &Vm, io: Io) -> Result<Option<Str>> {
    let text = Text::unchecked(io.unread(vm)?, io.encoding(vm));
    Ok(text.ranges().next().map(|range| io.take(vm, range.end, range.end, text.encoding)))
}

#[method(StringIO, "ungetbyte")]
fn ungetbyte(vm: &mut Vm, io: Io, value: Value) -> Result<()> {
    let bytes = match value {
        NIL => Vec::new(),
        _ if let Some(integer) = value.as_big_integer() => vec![integer & 0xff_u8],
        _ => vm.convert::<Str>(value)?.bytes(vm).to_vec(),
    };
    io.push_back(vm, &bytes)
}

#[method(StringIO, "ungetc")]
fn ungetc(vm: &mut Vm, io: Io, value: Value) -> Result<()> {
    let string = Str::from_bytes(vm, b"", io.encoding(vm));
    let string = match value {
        NIL => string,
        _ if value.is_integer() => string::append_code(vm, string, value).map(|()| string)?,
        _ => vm.convert(value).and_then(|given| Ok(io.try_converted(vm, given)?.unwrap_or(given)))?,
    };
    let bytes = string.bytes(vm).to_vec();
    io.push_back(vm, &bytes)
}

/// How `gets` and its kin cut lines.
#[derive(Clone, Copy)]
struct Lines {
    separator: Option<Str>,
    limit: Option<usize>,
    chomps: bool,
}

impl Lines {
    fn new(vm: &mut Vm, io: Io, first: Option<Value>, second: Option<Value>, keywords: Keywords<'_>) -> Result<Self> {
        let (separator, limit) = match (first, second) {
            (Some(only), None) if !only.is_nil() => match vm.try_to_string(only)? {
                Some(separator) => (Some(separator.into()), NIL),
                None => (None, only),
            },
            _ => (first, second.unwrap_or(NIL)),
        };
        let given = separator.map_or_else(|| vm.global(sym!("$/")), Ok)?;
        let Nilable::<Str>(mut text) = vm.convert(given)?;
        if separator.is_none() && io.encoding(vm).unit() > 1 {
            text = text.map(|text| Str::from_bytes(vm, &spelled(text.bytes(vm), io.encoding(vm)), io.encoding(vm)));
        }
        let limit = vm.convert::<Nilable<i64>>(limit)?.0.and_then(|limit| limit.try_into().ok());
        let chomps =
            text.is_some() && !keywords.is_empty() && keywords.get(vm, sym!("chomp")).is_some_and(Value::is_truthy);
        Ok(Self { separator: text, limit, chomps })
    }

    fn refusing_no_progress(self, vm: &Vm, method: &str) -> Result<Self> {
        if self.limit == Some(0) {
            Err(vm.error(ArgumentError, format!("invalid limit: 0 for {method}")))
        } else {
            Ok(self)
        }
    }

    fn next(self, vm: &Vm, io: Io) -> Result<Option<Str>> {
        let (mut bytes, encoding) = (io.unread(vm)?, io.encoding(vm));
        if self.limit == Some(0) || bytes.is_empty() {
            return Ok((self.limit == Some(0)).then(|| io.take(vm, 0, 0, encoding)));
        }
        if let Some(limit) = self.limit.filter(|&limit| limit < bytes.len()) {
            let text = Text::unchecked(bytes, encoding);
            bytes = &bytes[..text.next(text.previous(limit))];
        }
        let (kept, consumed) = match self.separator.map(|separator| separator.bytes(vm)) {
            None => (bytes.len(), bytes.len()),
            Some([]) => {
                let blank = bytes.iter().take_while(|&&byte| byte == b'\n').count();
                if blank == bytes.len() {
                    return Ok(None);
                }
                io.seek(vm, io.buffer.view(vm).position + blank);
                paragraph(&bytes[blank..])
            }
            Some(separator) => {
                let found = if let [byte] = separator {
                    memchr::memchr(*byte, bytes)
                } else {
                    memchr::memmem::find(bytes, separator)
                };
                let end = found.map_or(bytes.len(), |at| at + separator.len());
                (chomp_separator(&bytes[..end], separator), end)
            }
        };
        io.buffer.edit(vm).line_number = io.buffer.view(vm).line_number.wrapping_add(1);
        Ok(Some(io.take(vm, if self.chomps { kept } else { consumed }, consumed, encoding)))
    }
}

/// Where a paragraph's text ends, and where the blank lines after it do.
fn paragraph(bytes: &[u8]) -> (usize, usize) {
    let past_newline = |&at: &usize| match bytes[at..] {
        [b'\n', ..] => Some(at + 1),
        [b'\r', b'\n', ..] => Some(at + 2),
        _ => None,
    };
    let gap = |start| Some((start, std::iter::successors(past_newline(&past_newline(&start)?), past_newline).last()?));
    (0..bytes.len()).find_map(gap).unwrap_or((bytes.len(), bytes.len()))
}

#[method(StringIO, "gets")]
fn gets(vm: &mut Vm, io: Io, first: Option<Value>, second: Option<Value>, keywords: Keywords<'_>) -> Result<Value> {
    let line = Lines::new(vm, io, first, second, keywords)?.next(vm, io)?;
    let line = vm.value(line);
    vm.set_last_line(line);
    Ok(line)
}

#[method(StringIO, "each_line", "each")]
fn each_line(
    vm: &mut Vm,
    io: Io,
    first: Option<Value>,
    second: Option<Value>,
    keywords: Keywords<'_>,
    block: Block,
) -> Result<Value> {
    if !block.is_given() {
        return enumerator(vm, io.value(), sym!("each_line"), &[first, second], Some(keywords));
    }
    let lines = Lines::new(vm, io, first, second, keywords)?.refusing_no_progress(vm, "each_line")?;
    while let Some(line) = lines.next(vm, io)? {
        vm.call_block(block, &[line.into()])?;
    }
    Ok(io.value())
}

#[method(StringIO, "readlines")]
fn readlines(
    vm: &mut Vm,
    io: Io,
    first: Option<Value>,
    second: Option<Value>,
    keywords: Keywords<'_>,
) -> Result<Array> {
    let lines = Lines::new(vm, io, first, second, keywords)?.refusing_no_progress(vm, "readlines")?;
    let all = Array::new(vm);
    while let Some(line) = lines.next(vm, io)? {
        all.push(vm, line.into())?;
    }
    Ok(all)
}
