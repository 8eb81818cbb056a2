//! Writing. All but `write` itself works on any object that has a `write`.

use super::read::{raises, stop_blocking, would_block};
use super::transfer::{add_output, finish_writing, flush, write_failure, writer_of};
use super::{Io, wait, with_file};
use crate::string::{Text, ascii};
use boule_vm::{Array, Encoding, Keywords, NIL, Rest, Result, Str, Value, Vm, method, sym};
use std::os::unix::fs::FileExt;

#[inline]
fn encoded(vm: &mut Vm, io: Io, value: Value) -> Result<Str> {
    let string = vm.to_s(value)?;
    io.writer.unwrap_or(io).coding.encode(vm, string)
}

#[method(IO, "write", borrows(strings))]
pub(super) fn write(vm: &mut Vm, io: Io, values: Rest<'_>) -> Result<usize> {
    if let [value] = *values {
        let string = encoded(vm, io, value)?;
        if string.is_empty() {
            return Ok(0);
        }
        let (writer, len) = (writer_of(vm, io)?, string.len());
        add_output(vm, writer, string.bytes(vm))?;
        return finish_writing(vm, writer).map(|()| len);
    }
    // All are converted first, so that nothing runs while the pieces go into the buffer together.
    let strings = Array::with_capacity(vm, values.len())?;
    values.iter().try_for_each(|&value| encoded(vm, io, value).and_then(|string| strings.push(vm, string.into())))?;
    let (writer, mut total) = (writer_of(vm, io)?, 0);
    for string in strings.iter().filter_map(Value::as_string) {
        add_output(vm, writer, string.bytes(vm))?;
        total += string.len();
    }
    finish_writing(vm, writer).map(|()| total)
}

/// Writes at once, and without conversion.
#[method(IO, "__write_bytes")]
fn write_bytes(vm: &mut Vm, io: Io, bytes: Str) -> Result<()> {
    let writer = writer_of(vm, io)?;
    add_output(vm, writer, bytes.bytes(vm))?;
    flush(vm, writer)
}

#[method(IO, "syswrite")]
fn syswrite(vm: &mut Vm, io: Io, value: Value) -> Result<usize> {
    let (string, writer) = (vm.to_s(value)?, writer_of(vm, io)?);
    if !writer.output.is_empty() {
        vm.warn("syswrite for buffered IO")?;
    }
    writer.edit(vm).rewind_input();
    loop {
        match writer.try_write(string.bytes(vm)).map_err(|error| write_failure(vm, writer, &error))? {
            Some(count) => return Ok(count),
            None => wait(vm, writer, libc::POLLOUT)?,
        }
    }
}

#[method(IO, "write_nonblock")]
fn write_nonblock(vm: &mut Vm, io: Io, value: Value, keywords: Keywords<'_>) -> Result<Value> {
    raises(vm, keywords).and_then(|raises| write_available(vm, io, value, raises))
}

pub fn write_available(vm: &mut Vm, io: Io, value: Value, raises: bool) -> Result<Value> {
    let (string, writer) = (vm.to_s(value)?, writer_of(vm, io)?);
    flush(vm, writer)?;
    stop_blocking(vm, writer)?;
    writer.edit(vm).rewind_input();
    match writer.try_write(string.bytes(vm)).map_err(|error| write_failure(vm, writer, &error))? {
        Some(count) => Ok(vm.value(count)),
        None => would_block(vm, raises, false, "write"),
    }
}

#[method(IO, "pwrite")]
fn pwrite(vm: &mut Vm, io: Io, value: Value, offset: i64) -> Result<usize> {
    let (string, writer) = (vm.to_s(value)?, writer_of(vm, io)?);
    flush(vm, writer)?;
    let written = writer.open_file(vm)?.write_at(string.bytes(vm), offset as u64);
    with_file(vm, writer, "rb_io_pwrite", |_| written)
}

/// The target as a stream, if its `write` is the one above.
#[inline]
fn plain_stream(vm: &Vm, target: Value) -> Option<Io> {
    target
        .as_record()
        .filter(|_| vm.find_method(target, sym!("write")).native().is_some_and(|write| write.owner == "IO"))
}

fn emit(vm: &mut Vm, target: Value, piece: Value) -> Result<()> {
    match plain_stream(vm, target) {
        Some(io) => write(vm, io, Rest(&[piece])).map(drop),
        None => vm.send(target, sym!("write"), &[piece]).map(drop),
    }
}

/// Writes the text and a newline, in one call if `write` takes both.
fn emit_line(vm: &mut Vm, target: Value, text: Str) -> Result<()> {
    if let Some(io) = plain_stream(vm, target).filter(|io| io.coding.keeps_ascii_output()) {
        let (text, writer) = (encoded(vm, io, text.into())?, writer_of(vm, io)?);
        add_output(vm, writer, text.bytes(vm))?;
        add_output(vm, writer, b"\n")?;
        return finish_writing(vm, writer);
    }
    let pieces = [text.into(), ascii(vm, "\n").into()];
    if crate::callable::parameters::arity_of(vm, vm.find_method(target, sym!("write")).method) == 1 {
        return pieces.into_iter().try_for_each(|piece| emit(vm, target, piece));
    }
    vm.send(target, sym!("write"), &pieces).map(drop)
}

#[method(IO, "<<")]
fn append(vm: &mut Vm, target: Value, value: Value) -> Result<Value> {
    emit(vm, target, value).map(|()| target)
}

fn put_line(vm: &mut Vm, target: Value, line: Str) -> Result<()> {
    let newline = &mut [0; 4];
    match line.bytes(vm) {
        [] => emit(vm, target, ascii(vm, "\n").into()),
        bytes if bytes.ends_with(crate::string::encode_char(10, line.encoding(), newline).unwrap_or(b"\n")) => {
            emit(vm, target, line.into())
        }
        _ => emit_line(vm, target, line),
    }
}

fn put_lines(vm: &mut Vm, target: Value, value: Value) -> Result<()> {
    let array = if value.as_string().is_some() { None } else { vm.try_to_array(value)? };
    let Some(array) = array else { return vm.to_s(value).and_then(|line| put_line(vm, target, line)) };
    vm.check_machine_stack()?;
    match vm.guard_recursion(sym!("puts"), array.into(), NIL, |vm| {
        array.iter().try_for_each(|item| put_lines(vm, target, item))
    })? {
        Some(()) => Ok(()),
        None => put_line(vm, target, ascii(vm, "[...]")),
    }
}

#[method(IO, "puts")]
fn puts(vm: &mut Vm, target: Value, values: Rest<'_>) -> Result<()> {
    if values.is_empty() {
        return put_line(vm, target, ascii(vm, ""));
    }
    values.iter().try_for_each(|&value| put_lines(vm, target, value))
}

#[method(IO, "print")]
fn print(vm: &mut Vm, target: Value, values: Rest<'_>) -> Result<()> {
    if values.is_empty() {
        let line = vm.last_line();
        return print(vm, target, Rest(&[line]));
    }
    for (index, &value) in values.iter().enumerate() {
        let separator = if index == 0 { NIL } else { vm.global(sym!("$,"))? };
        separator.non_nil().map(|separator| emit(vm, target, separator)).transpose()?;
        emit(vm, target, value)?;
    }
    vm.global(sym!("$\\"))?.non_nil().map_or(Ok(()), |ending| emit(vm, target, ending))
}

#[method(IO, "printf")]
fn printf(vm: &mut Vm, target: Value, arguments: Rest<'_>) -> Result<()> {
    if arguments.is_empty() {
        return Ok(());
    }
    let text = crate::format::format(vm, NIL, arguments)?;
    emit(vm, target, text.into())
}

#[method(IO, "putc")]
fn putc(vm: &mut Vm, target: Value, char: Value) -> Result<Value> {
    let string = match char.as_string() {
        Some(string) => string.substring(vm, Text::of(vm, string).ranges().next().unwrap_or_default()),
        None => vm.convert(char).map(|code: i64| Str::from_bytes(vm, &[code as u8], Encoding::BINARY))?,
    };
    emit(vm, target, string.into()).map(|()| char)
}

fn stdout(vm: &mut Vm) -> Result<Value> {
    vm.global(sym!("$stdout"))
}

#[method(Kernel, "puts", module_function)]
fn kernel_puts(vm: &mut Vm, receiver: Value, values: Rest<'_>) -> Result<Value> {
    match stdout(vm)? {
        target if target == receiver => puts(vm, target, values).map(|()| NIL),
        target if vm.find_method(target, sym!("puts")).native().is_some_and(|puts| puts.owner == "IO") => {
            puts(vm, target, values).map(|()| NIL)
        }
        target => vm.send(target, sym!("puts"), &values),
    }
}

#[method(Kernel, "print", module_function)]
fn kernel_print(vm: &mut Vm, _: Value, values: Rest<'_>) -> Result<()> {
    stdout(vm).and_then(|target| print(vm, target, values))
}

#[method(Kernel, "putc", module_function)]
fn kernel_putc(vm: &mut Vm, receiver: Value, char: Value) -> Result<Value> {
    match stdout(vm)? {
        target if target == receiver => putc(vm, target, char),
        target => vm.send(target, sym!("putc"), &[char]),
    }
}

#[method(Kernel, "printf", module_function)]
fn kernel_printf(vm: &mut Vm, _: Value, arguments: Rest<'_>) -> Result<()> {
    match arguments.split_first() {
        Some((&target, arguments)) if target.as_string().is_none() => printf(vm, target, Rest(arguments)),
        _ => stdout(vm).and_then(|target| printf(vm, target, arguments)),
    }
}

#[method(Kernel, "p", module_function)]
fn p(vm: &mut Vm, _: Value, values: Rest<'_>) -> Result<Value> {
    for &value in values.iter() {
        let (line, target) = (crate::string::inspect_value(vm, value)?, stdout(vm)?);
        emit_line(vm, target, line)?;
    }
    stdout(vm)?.as_record().map(|io| flush(vm, io)).transpose()?;
    Ok(if values.len() > 1 { vm.value(values.to_vec()) } else { values.first().copied().unwrap_or(NIL) })
}

#[method(Kernel, "display")]
fn display(vm: &mut Vm, value: Value, target: Option<Value>) -> Result<()> {
    let target = target.map_or_else(|| stdout(vm), Ok)?;
    emit(vm, target, value)
}
