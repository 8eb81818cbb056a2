//! The conversion of what is read and written, and the methods that steer it.

use super::coding::{Coding, Internal, internal_from};
use super::input::{fill, fill_more, fill_to};
use super::stream::{BUFFER_SIZE, Queue, Stream};
use super::{Io, edit_open};
use boule_core::strings::encoding::{self, Options, Transcoder, default_external};
use boule_text::conversion::route::ascii_compatible_form;
use boule_vm::Builtin::ArgumentError;
use boule_vm::{Encoding, Keywords, Result, Str, Value, Vm, method};

/// The bytes that a stream writes for a String.
#[inline]
pub(super) fn encode(vm: &mut Vm, io: Io, string: Str) -> Result<Str> {
    let options = io.view(vm).coding.options;
    let target = io.view(vm).coding.external.filter(|&external| external != Encoding::BINARY);
    let needs_nothing = |target: Encoding| {
        target == string.encoding() && !target.is_dummy() || target.is_ascii_compatible() && string.is_ascii()
    };
    if options.is_plain() && target.is_none_or(needs_nothing) {
        Ok(string)
    } else {
        convert_output(vm, io, string, target)
    }
}

/// Each String is converted by itself as far as a form that is compatible with ASCII. The stream's encoder does the rest.
fn convert_output(vm: &mut Vm, io: Io, string: Str, target: Option<Encoding>) -> Result<Str> {
    let (stateless, stateful) = io.view(vm).coding.options.for_writing().split_by_state();
    let last = target.filter(|target| !target.is_ascii_compatible() || stateful.is_decorated());
    let ends = last.and_then(|target| Some((ascii_compatible_form(target)?, target)));
    let middle = ends.map(|ends| ends.0).or(target).unwrap_or(string.encoding());
    let string = encoding::transcode_with(vm, string, middle, &stateless)?;
    if ends.is_none() && !stateful.is_decorated() {
        return Ok(string);
    }
    let encoder = match &mut io.edit(vm).encoder {
        Some(encoder) => encoder,
        absent => absent.insert(Box::new(Transcoder::new(vm, ends, &stateful)?)),
    };
    let fed = encoder.feed(vm, &mut string.bytes(vm), usize::MAX, false);
    // After a failure, what came before it waits for the next write if the encoder's state counts on it.
    if fed.is_err() && !stateful.is_decorated() && !target.is_some_and(Encoding::is_dummy) {
        encoder.output().clear();
    }
    fed.map(|()| Str::from_bytes(vm, &std::mem::take(encoder.output()), Encoding::BINARY))
}

/// As [`Stream::end_conversion`], but raises if the text stopped in the middle of a character.
pub(super) fn end_text(vm: &Vm, io: Io) -> Result<()> {
    let Some(mut encoder) = io.edit(vm).encoder.take() else { return Ok(()) };
    let ended = encoder.feed(vm, &mut &[][..], usize::MAX, true);
    let rest = if ended.is_ok() { std::mem::take(encoder.output()) } else { encoder.finish() };
    io.edit(vm).output.back().extend(rest);
    ended
}

impl Stream {
    /// The text that has been read ahead.
    #[inline]
    pub(super) fn text_ahead(&mut self) -> &mut Queue {
        if self.coding.converts_input() { &mut self.text } else { &mut self.input }
    }

    /// Adds to the output whatever the encoder ends with, such as a shift back to ASCII.
    pub(super) fn end_conversion(&mut self) {
        if let Some(encoder) = self.encoder.take() {
            self.output.back().extend(encoder.finish());
        }
    }

    fn recode(&mut self, coding: Coding) {
        self.end_conversion();
        let unread = std::mem::take(&mut self.text);
        (self.coding, self.decoder) = (coding, None);
        self.text_ahead().unread(unread.bytes());
    }
}

/// How much to convert at a time. No more than is needed, so that bytes can be read next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Appetite {
    Character,
    Line,
    Everything,
}

/// True if it made any text.
fn convert_input(vm: &Vm, io: Io, appetite: Appetite, is_last: bool) -> Result<bool> {
    let stream = io.edit(vm);
    let coding = stream.coding;
    let mut decoder = match stream.decoder.take() {
        Some(decoder) => decoder,
        None => {
            let options = if coding.is_text && !coding.options.converts_newlines() {
                coding.options.with_universal_newlines()
            } else {
                coding.options
            };
            let ends = coding.internal.map(|internal| (coding.external(vm), internal));
            Box::new(Transcoder::new(vm, ends, &options.for_reading())?)
        }
    };
    let (mut offered, mut limit) = (stream.input.bytes(), usize::MAX);
    match appetite {
        Appetite::Everything => {}
        Appetite::Line if coding.external(vm).is_ascii_compatible() => {
            offered = &offered[..memchr::memchr(b'\n', offered).map_or(offered.len(), |at| at + 1)];
        }
        _ => limit = 0,
    }
    let mut rest = offered;
    let result = decoder.feed(vm, &mut rest, if is_last { usize::MAX } else { limit }, is_last);
    let (used, has_text) = (offered.len() - rest.len(), !decoder.output().is_empty());
    stream.input.consume(used);
    if result.is_err() {
        stream.input.unread(&decoder.put_back());
    }
    stream.text.back().append(decoder.output());
    if result.is_err() && appetite != Appetite::Character {
        // The read that fails takes the text before the fault with it.
        stream.text.clear();
    }
    stream.decoder = Some(decoder).filter(|_| !is_last);
    result.map(|()| has_text)
}

/// Adds to the text that is read ahead. False at the end of the file.
pub(super) fn fill_text(vm: &mut Vm, io: Io, appetite: Appetite) -> Result<bool> {
    if !io.view(vm).coding.converts_input() {
        return fill_more(vm, io);
    }
    let len = io.view(vm).text.len();
    loop {
        let is_last = io.view(vm).input.is_empty() && !fill(vm, io, BUFFER_SIZE)?;
        // Another reader may have converted some meanwhile.
        let has_text = convert_input(vm, io, appetite, is_last)? || io.view(vm).text.len() > len;
        if has_text || is_last {
            return Ok(has_text);
        }
    }
}

/// Consumes a byte order mark, if there is one, and gives the encoding that it stands for.
pub(super) fn read_byte_order_mark(vm: &mut Vm, io: Io) -> Result<Option<Encoding>> {
    const MARKS: [(&[u8], Encoding); 5] = [
        (b"\xef\xbb\xbf", Encoding::UTF_8),
        (b"\xff\xfe\0\0", Encoding::UTF_32LE),
        (b"\xff\xfe", Encoding::UTF_16LE),
        (b"\xfe\xff", Encoding::UTF_16BE),
        (b"\0\0\xfe\xff", Encoding::UTF_32BE),
    ];
    if !io.view(vm).readable {
        return Ok(None);
    }
    for (mark, encoding) in MARKS {
        while io.view(vm).input.len() < mark.len() && mark.starts_with(io.view(vm).input.bytes()) {
            let wanted = io.view(vm).input.len() + 1;
            if fill_to(vm, io, wanted)? < wanted {
                break;
            }
        }
        if io.view(vm).input.bytes().starts_with(mark) {
            let stream = io.edit(vm);
            stream.input.consume(mark.len());
            let internal = stream.coding.wanted.map_or(Internal::Nothing, Internal::Given);
            stream.coding.choose(vm, Some(encoding), internal);
            return stream.coding.check_readable(vm).map(|()| Some(encoding));
        }
    }
    Ok(None)
}

#[method(IO, "set_encoding_by_bom", mutates)]
fn set_encoding_by_bom(vm: &mut Vm, io: Io) -> Result<Option<Value>> {
    let problem = match edit_open(vm, io)?.coding {
        Coding { is_binary: false, .. } => "ASCII incompatible encoding needs binmode".into(),
        Coding { internal: Some(_), .. } => "encoding conversion is set".into(),
        Coding { external: Some(set), .. } if set != Encoding::BINARY => {
            format!("encoding is set to {} already", set.name())
        }
        _ => return Ok(read_byte_order_mark(vm, io)?.map(|found| encoding::object(vm, found))),
    };
    Err(vm.error(ArgumentError, problem))
}

#[method(IO, "binmode")]
fn binmode(vm: &Vm, io: Io) -> Result<Io> {
    edit_open(vm, io)?.recode(Coding::binary(Options::default()));
    io.view(vm).writer.map(|writer| binmode(vm, writer)).transpose().map(|_| io)
}

#[method(IO, "binmode?")]
fn is_binmode(vm: &Vm, io: Io) -> Result<bool> {
    Ok(edit_open(vm, io)?.coding.is_binary)
}

#[method(IO, "external_encoding")]
fn external_encoding(vm: &Vm, io: Io) -> Option<Value> {
    io.view(vm)
        .coding
        .external
        .or((!io.view(vm).writable).then(|| default_external(vm)))
        .map(|found| encoding::object(vm, found))
}

#[method(IO, "internal_encoding")]
fn internal_encoding(vm: &Vm, io: Io) -> Option<Value> {
    io.view(vm).coding.internal.map(|found| encoding::object(vm, found))
}

/// `None`, after a warning, for the name of an encoding that does not exist.
fn supported(vm: &mut Vm, value: Value) -> Result<Option<Value>> {
    let name =
        value.as_string().filter(|name| name.encoding().is_ascii_compatible()).map(|name| name.text(vm).into_owned());
    match name.filter(|name| name != "-" && !name.contains('\0') && encoding::named(vm, name).is_none()) {
        Some(name) => vm.warn(format!("Unsupported encoding {name} ignored")).map(|()| None),
        None => Ok(Some(value)),
    }
}

#[method(IO, "set_encoding")]
pub(super) fn set_encoding(
    vm: &mut Vm,
    io: Io,
    external: Value,
    internal: Option<Value>,
    keywords: Keywords<'_>,
) -> Result<Io> {
    io.view(vm).open_file(vm)?;
    let mut coding = io.view(vm).coding;
    match internal.and_then(Value::non_nil) {
        Some(internal) => {
            let external = supported(vm, external)?.map(|name| encoding::from_value(vm, name)).transpose()?;
            let internal = supported(vm, internal)?.map_or(Ok(Internal::Default), |name| internal_from(vm, name))?;
            coding.choose(vm, external, internal);
        }
        None => _ = coding.choose_by_value(vm, external)?,
    }
    coding.finish(vm, keywords, io.view(vm).readable)?;
    io.edit(vm).recode(coding);
    Ok(io)
}
