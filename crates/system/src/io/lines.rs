//! Reading lines.

use super::Io;
use super::input::prepare_reading;
use super::read::{character_end, or_eof, take_text};
use super::text::{Appetite, fill_text};
use boule_core::protocol::arguments::Int;
use boule_core::strings::encoding;
use boule_core::strings::string::{ascii, enumerator, snapshot};
use boule_vm::Builtin::ArgumentError;
use boule_vm::Scan;
use boule_vm::{Array, Block, Encoding, Keywords, NIL, Nilable, Result, Str, Value, Vm, method, sym};

/// A limit may be passed by this much to finish a character.
const MOST_EXCESS: usize = 16;

#[derive(Clone, Copy)]
enum Separator {
    Nothing,
    Newline,
    Paragraph,
    Text(Str),
}

/// How `gets` and its kin were asked to cut lines.
#[derive(Clone, Copy)]
pub(super) struct Lines {
    separator: Separator,
    limit: usize,
    chomp: bool,
}

/// Whether a character starts at this offset. Counting from the start is only needed where trailing bytes look like
/// characters of their own.
fn is_boundary(encoding: Encoding, bytes: &[u8], offset: usize) -> bool {
    if encoding.is_single_byte() || encoding == Encoding::UTF_8 {
        return encoding.is_single_byte() || bytes.get(offset).is_none_or(|byte| byte & 0xc0 != 0x80);
    }
    if encoding.unit() > 1 {
        return offset.is_multiple_of(encoding.unit());
    }
    let mut at = 0;
    while at < offset {
        at += if let Scan::Char(len) = encoding.scheme().scan(&bytes[at..]) { len } else { 1 };
    }
    at == offset
}

/// ASCII text in the encoding of a stream's text.
fn spelled(vm: &mut Vm, text: &str, encoding: Encoding) -> Result<Str> {
    let string = ascii(vm, text);
    if encoding.is_ascii_compatible() || encoding.is_dummy() {
        Ok(string)
    } else {
        encoding::transcode(vm, string, encoding)
    }
}

impl Lines {
    pub fn new(vm: &mut Vm, first: Option<Value>, second: Option<Value>, keywords: Keywords<'_>) -> Result<Self> {
        let (separator, limit) = match (first, second) {
            (Some(separator), Some(limit)) => (separator, limit),
            (Some(NIL), None) => (NIL, NIL),
            (Some(only), None) if let Some(separator) = vm.try_to_string(only)? => (separator.into(), NIL),
            _ => (vm.global(sym!("$/"))?, first.unwrap_or(NIL)),
        };
        let (Nilable::<Str>(separator), Nilable::<i64>(limit)) = (vm.convert(separator)?, vm.convert(limit)?);
        Ok(Self {
            separator: match separator.map(|text| (text, text.bytes(vm))) {
                None => Separator::Nothing,
                Some((_, b"")) => Separator::Paragraph,
                Some((_, b"\n")) => Separator::Newline,
                Some((text, _)) => Separator::Text(snapshot(vm, text)),
            },
            limit: limit.and_then(|limit| limit.try_into().ok()).unwrap_or(usize::MAX),
            chomp: keywords.get(vm, sym!("chomp")).is_some_and(Value::is_truthy),
        })
    }

    /// What ends a line in this encoding, unless that is the one byte of a newline, or nothing.
    fn ending(self, vm: &mut Vm, encoding: Encoding) -> Result<Option<Str>> {
        match self.separator {
            Separator::Newline if !encoding.is_ascii_compatible() => spelled(vm, "\n", encoding).map(Some),
            Separator::Nothing | Separator::Newline => Ok(None),
            Separator::Paragraph => spelled(vm, "\n\n", encoding).map(Some),
            Separator::Text(text)
                if text.encoding() == encoding || text.is_ascii() && encoding.is_ascii_compatible() =>
            {
                Ok(Some(text))
            }
            Separator::Text(text) => {
                let message = format!(
                    "encoding mismatch: {} IO with {} RS",
                    encoding.display_name(),
                    text.encoding().display_name()
                );
                Err(vm.error(ArgumentError, message))
            }
        }
    }

    fn skip_blank_lines(self, vm: &mut Vm, io: Io, ending: Option<Str>) -> Result<()> {
        let (Separator::Paragraph, Some(ending)) = (self.separator, ending) else { return Ok(()) };
        let len = ending.len() / 2;
        while character_end(vm, io, 0)? == len && io.edit(vm).text_ahead().bytes().starts_with(&ending.bytes(vm)[..len])
        {
            io.edit(vm).text_ahead().consume(len);
        }
        Ok(())
    }

    /// Extends the text up to the limit to the end of the character that it stops in.
    fn finish_character(self, vm: &mut Vm, io: Io, encoding: Encoding) -> Result<usize> {
        let mut end = self.limit;
        while end < self.limit + MOST_EXCESS {
            let ahead = io.edit(vm).text_ahead().bytes();
            let text = ahead.get(..end).unwrap_or_default();
            let last = (text.len().saturating_sub(4)..text.len()).rfind(|&at| is_boundary(encoding, text, at));
            let is_cut = last.is_some_and(|start| encoding.scheme().scan(&text[start..]) == Scan::Incomplete);
            if !is_cut || ahead.len() == end && !fill_text(vm, io, Appetite::Character)? {
                break;
            }
            end += 1;
        }
        Ok(end)
    }

    /// Reads ahead to the end of the next line. Returns its length, and that of its ending if it has one.
    #[inline]
    fn measure(self, vm: &mut Vm, io: Io, encoding: Encoding, ending: Option<Str>) -> Result<(usize, usize)> {
        let appetite = match self.separator {
            Separator::Newline if self.limit == usize::MAX => Appetite::Line,
            Separator::Nothing if self.limit == usize::MAX => Appetite::Everything,
            _ => Appetite::Character,
        };
        let mut searched: usize = 0;
        loop {
            let bytes = io.edit(vm).text_ahead().bytes();
            let bytes = &bytes[..bytes.len().min(self.limit)];
            searched = searched.min(bytes.len());
            match (ending, self.separator) {
                (Some(ending), _) => {
                    let from = searched.saturating_sub(ending.len() - 1);
                    let mut starts = memchr::memchr_iter(ending.bytes(vm)[0], &bytes[from..]).map(|at| from + at);
                    let is_ending =
                        |&at: &usize| bytes[at..].starts_with(ending.bytes(vm)) && is_boundary(encoding, bytes, at);
                    if let Some(at) = starts.find(is_ending) {
                        return Ok((at + ending.len(), ending.len()));
                    }
                }
                (None, Separator::Newline) if let Some(at) = memchr::memchr(b'\n', &bytes[searched..]) => {
                    let end = searched + at + 1;
                    return Ok((end, if bytes[..end].ends_with(b"\r\n") { 2 } else { 1 }));
                }
                _ => {}
            }
            searched = bytes.len();
            if searched == self.limit {
                return self.finish_character(vm, io, encoding).map(|len| (len, 0));
            }
            let version = io.edit(vm).text_ahead().version();
            let has_more = fill_text(vm, io, appetite)?;
            if io.edit(vm).text_ahead().version() != version {
                // Another reader has taken some meanwhile.
                searched = 0;
            } else if !has_more {
                return Ok((searched, 0));
            }
        }
    }

    pub fn next(self, vm: &mut Vm, io: Io) -> Result<Option<Str>> {
        prepare_reading(vm, io)?;
        let encoding = io.view(vm).coding.of_text(vm);
        let ending = self.ending(vm, encoding)?;
        self.skip_blank_lines(vm, io, ending)?;
        let (len, ending_len) = self.measure(vm, io, encoding, ending)?;
        if len == 0 {
            return Ok((self.limit == 0).then(|| Str::from_bytes(vm, b"", encoding)));
        }
        let line = take_text(vm, io, len, if self.chomp { ending_len } else { 0 });
        self.skip_blank_lines(vm, io, ending)?;
        if len < self.limit || ending_len > 0 {
            io.edit(vm).lineno += 1;
            remember_line_number(vm, NIL, io.view(vm).lineno);
        }
        Ok(Some(line))
    }

    pub fn each(
        self,
        vm: &mut Vm,
        io: Io,
        name: &str,
        mut visit: impl FnMut(&mut Vm, Str) -> Result<()>,
    ) -> Result<()> {
        if self.limit == 0 {
            return Err(vm.error(ArgumentError, format!("invalid limit: 0 for {name}")));
        }
        while let Some(line) = self.next(vm, io)? {
            visit(vm, line)?;
        }
        Ok(())
    }

    pub fn all(self, vm: &mut Vm, io: Io) -> Result<Array> {
        let lines = Array::new(vm);
        self.each(vm, io, "readlines", |vm, line| lines.push(vm, line.into())).map(|()| lines)
    }
}

/// `gets` without its effect on `$_`.
#[method(IO, "__next_line")]
fn next_line(
    vm: &mut Vm,
    io: Io,
    first: Option<Value>,
    second: Option<Value>,
    keywords: Keywords<'_>,
) -> Result<Option<Str>> {
    Lines::new(vm, first, second, keywords)?.next(vm, io)
}

#[method(IO, "__remember_line", singleton)]
fn remember_line(vm: &Vm, _: Value, line: Value) -> Value {
    vm.set_last_line(line);
    line
}

/// Sets `$.` alone. Assigning to it also sets `ARGF.lineno`.
#[method(IO, "__remember_line_number", singleton)]
fn remember_line_number(vm: &Vm, _: Value, number: i64) {
    vm.global_variable(sym!("$.")).edit(vm).value = vm.integer(number);
}

#[method(IO, "gets")]
fn gets(
    vm: &mut Vm,
    io: Io,
    first: Option<Value>,
    second: Option<Value>,
    keywords: Keywords<'_>,
) -> Result<Option<Str>> {
    next_line(vm, io, first, second, keywords).inspect(|&line| vm.set_last_line(vm.value(line)))
}

#[method(IO, "readline")]
fn readline(vm: &mut Vm, io: Io, first: Option<Value>, second: Option<Value>, keywords: Keywords<'_>) -> Result<Str> {
    keywords.take(vm, [sym!("chomp")])?;
    gets(vm, io, first, second, keywords).and_then(|line| or_eof(vm, line))
}

#[method(IO, "readlines")]
fn readlines(
    vm: &mut Vm,
    io: Io,
    first: Option<Value>,
    second: Option<Value>,
    keywords: Keywords<'_>,
) -> Result<Array> {
    Lines::new(vm, first, second, keywords)?.all(vm, io)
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
    prepare_reading(vm, io).map(|()| io.view(vm).lineno)
}

#[method(IO, "lineno=")]
fn set_lineno(vm: &mut Vm, io: Io, Int(lineno): Int) -> Result<i32> {
    prepare_reading(vm, io)?;
    io.edit(vm).lineno = lineno.into();
    Ok(lineno)
}
