//! Writing to a StringIO.

use super::{Io, invalid_argument};
use boule_core::strings::encoding::transcode;
use boule_core::strings::symbol;
use boule_text::characters::spelled;
use boule_vm::Builtin::{EncodingCompatibilityError, EncodingError, IOError};
use boule_vm::{Encoding, NIL, Rest, Result, Str, Validity, Value, Vm, method, sym};

impl Io {
    fn writable(self, vm: &mut Vm) -> Result<Option<Str>> {
        if self.can_write(vm) { self.modifiable(vm) } else { Err(vm.error(IOError, "not opened for writing")) }
    }

    /// A text in the stream's encoding, or `None` if it cannot be converted.
    pub(super) fn try_converted(self, vm: &mut Vm, text: Str) -> Result<Option<Str>> {
        let (ours, theirs) = (self.encoding(vm), text.encoding());
        let is_raw = matches!(ours, Encoding::BINARY | Encoding::US_ASCII) || theirs == Encoding::BINARY;
        if ours == theirs || is_raw || text.is_ascii() && ours.is_ascii_compatible() {
            return Ok(Some(text));
        }
        transcode(vm, text, ours)
            .map(Some)
            .or_else(|unwind| vm.rescue(vm.class(EncodingError)).map(|_| None).ok_or(unwind))
    }

    fn converted(self, vm: &mut Vm, text: Str) -> Result<Str> {
        match self.try_converted(vm, text)? {
            Some(converted) => Ok(converted),
            None if text.is_empty() || text.encoding() == Encoding::US_ASCII => Ok(text),
            None => {
                let (ours, theirs) = (self.encoding(vm).display_name(), text.encoding().display_name());
                Err(vm.error(
                    EncodingCompatibilityError,
                    format!("incompatible character encodings: {ours} and {theirs}"),
                ))
            }
        }
    }

    #[inline]
    fn write(self, vm: &mut Vm, text: Str) -> Result<usize> {
        let Some(string) = self.writable(vm)?.filter(|_| !text.is_empty()) else { return Ok(0) };
        let start = if self.buffer.view(vm).appends { string.len() } else { self.buffer.view(vm).position };
        let (bytes, validity) = (text.bytes(vm), string.known_validity());
        let (len, encodings) = (bytes.len(), [string.encoding(), text.encoding()]);
        if start == string.len() && !encodings.contains(&Encoding::BINARY) {
            string.concat(vm, text)?;
        } else if start == string.len() {
            let stays = validity
                .filter(|&validity| validity != Validity::Broken && text.is_ascii() && string.encoding().unit() == 1);
            string.append(vm, bytes)?;
            string.set_validity(stays);
        } else {
            let bytes = bytes.to_vec();
            string.resize(vm, string.len().max(start + bytes.len()))?;
            string.bytes_mut(vm)?[start..][..bytes.len()].copy_from_slice(&bytes);
        }
        self.seek(vm, start + len);
        Ok(len)
    }
}

#[method(StringIO, "write", borrows(strings))]
fn write(vm: &mut Vm, io: Io, values: Rest<'_>) -> Result<usize> {
    io.writable(vm)?;
    values.iter().try_fold(0, |count, &value| {
        let text = vm.to_s(value).and_then(|text| io.converted(vm, text))?;
        Ok(count + io.write(vm, text)?)
    })
}

#[method(StringIO, "putc")]
fn putc(vm: &mut Vm, io: Io, value: Value) -> Result<Value> {
    let text = match value.as_string() {
        Some(_) => vm
            .send(value, sym!("chr"), &[])
            .and_then(|char| vm.convert(char))
            .and_then(|char| io.converted(vm, char))?,
        None => vm.convert::<i64>(value).map(|code| Str::from_bytes(vm, &[code as u8], Encoding::BINARY))?,
    };
    io.write(vm, text).map(|_| value)
}

#[method(StringIO, "truncate")]
fn truncate(vm: &mut Vm, io: Io, len: i64) -> Result<i32> {
    let string = io.writable(vm)?;
    let len = len.try_into().map_err(|_| invalid_argument(vm, " - negative length"))?;
    string.map(|string| string.resize(vm, len)).transpose().map(|_| 0)
}

fn put_line(vm: &mut Vm, target: Value, line: Str) -> Result<()> {
    if !line.is_empty() {
        vm.send(target, sym!("write"), &[line.into()])?;
    }
    if !line.bytes(vm).ends_with(&spelled(b"\n", line.encoding())) {
        vm.send(target, sym!("write"), &[symbol::name(vm, sym!("\n")).into()])?;
    }
    Ok(())
}

fn put_lines(vm: &mut Vm, target: Value, value: Value) -> Result<()> {
    let Some(array) = (if value.as_string().is_some() { None } else { vm.try_to_array(value)? }) else {
        return vm.to_s(value).and_then(|line| put_line(vm, target, line));
    };
    vm.poll()?;
    let each = |vm: &mut Vm| array.iter().try_for_each(|item| put_lines(vm, target, item));
    vm.guard_recursion(sym!("puts"), value, NIL, each)?.map_or_else(|| put_line(vm, target, Str::new(vm, "[...]")), Ok)
}

#[method(StringIO, "puts")]
fn puts(vm: &mut Vm, target: Value, values: Rest<'_>) -> Result<()> {
    if values.is_empty() {
        return put_line(vm, target, Str::new(vm, ""));
    }
    values.iter().try_for_each(|&value| put_lines(vm, target, value))
}

#[method(StringIO, "print")]
fn print(vm: &mut Vm, target: Value, values: Rest<'_>) -> Result<()> {
    let last_line = [if values.is_empty() { vm.last_line() } else { NIL }];
    let values = if values.is_empty() { &last_line } else { values.0 };
    for (index, &value) in values.iter().enumerate() {
        vm.send(target, sym!("write"), &[value])?;
        let ending = vm.global(if index + 1 < values.len() { sym!("$,") } else { sym!("$\\") })?;
        ending.non_nil().map(|ending| vm.send(target, sym!("write"), &[ending])).transpose()?;
    }
    Ok(())
}
