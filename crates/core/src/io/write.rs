//! Writing. All but `write` itself works on any object that has a `write`.

use super::stream::{buffer, check_writable, finish_writing, flush};
use super::{Io, with_file};
use crate::string::{Text, ascii};
use boule_vm::{Encoding, NIL, Rest, Result, Str, Value, Vm, method, sym};
use std::os::unix::fs::FileExt;

#[method(IO, "write")]
fn write(vm: &mut Vm, io: Io, values: Rest<'_>) -> Result<usize> {
    let mut total = 0;
    for &value in values.iter() {
        let mut string = vm.to_s(value)?;
        if let Some(external) =
            io.external.filter(|&external| external != Encoding::BINARY && external != string.encoding())
        {
            string = crate::encoding::transcode(vm, string, external)?;
        }
        total += string.len();
        if !string.is_empty() {
            buffer(vm, io, string)?;
        }
    }
    finish_writing(vm, io).map(|()| total)
}

#[method(IO, "syswrite")]
fn syswrite(vm: &mut Vm, io: Io, value: Value) -> Result<usize> {
    let written = write(vm, io, Rest(&[value]))?;
    flush(vm, io).map(|()| written)
}

#[method(IO, "pwrite")]
fn pwrite(vm: &mut Vm, io: Io, value: Value, offset: i64) -> Result<usize> {
    let bytes = vm.to_s(value)?.bytes(vm).to_vec();
    check_writable(vm, io)?;
    with_file(vm, io, "rb_io_pwrite", |file| file.write_at(&bytes, offset as u64))
}

/// Calls the target's `write`: once if it is the one above, which then keeps the pieces together.
fn emit(vm: &mut Vm, target: Value, pieces: &[Value]) -> Result<()> {
    match target.as_record() {
        Some(io) if vm.find_method(target, sym!("write")).native().is_some() => write(vm, io, Rest(pieces)).map(drop),
        _ => pieces.iter().try_for_each(|&piece| vm.send(target, sym!("write"), &[piece]).map(drop)),
    }
}

#[method(IO, "<<")]
fn append(vm: &mut Vm, target: Value, value: Value) -> Result<Value> {
    emit(vm, target, &[value]).map(|()| target)
}

fn put_line(vm: &mut Vm, target: Value, line: Str) -> Result<()> {
    match line.bytes(vm) {
        [] => emit(vm, target, &[ascii(vm, "\n").into()]),
        [.., b'\n'] => emit(vm, target, &[line.into()]),
        _ => emit(vm, target, &[line.into(), ascii(vm, "\n").into()]),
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
        separator.non_nil().map(|separator| emit(vm, target, &[separator])).transpose()?;
        emit(vm, target, &[value])?;
    }
    vm.global(sym!("$\\"))?.non_nil().map_or(Ok(()), |ending| emit(vm, target, &[ending]))
}

#[method(IO, "printf")]
fn printf(vm: &mut Vm, target: Value, arguments: Rest<'_>) -> Result<()> {
    if arguments.is_empty() {
        return Ok(());
    }
    let text = crate::format::format(vm, NIL, arguments)?;
    emit(vm, target, &[text.into()])
}

#[method(IO, "putc")]
fn putc(vm: &mut Vm, target: Value, char: Value) -> Result<Value> {
    let string = match char.as_string() {
        Some(string) => string.substring(vm, Text::of(vm, string).ranges().next().unwrap_or_default()),
        None => vm.convert(char).map(|code: i64| Str::from_bytes(vm, &[code as u8], Encoding::BINARY))?,
    };
    emit(vm, target, &[string.into()]).map(|()| char)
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
        let (line, target) = (vm.inspect(value)?, stdout(vm)?);
        emit(vm, target, &[line.into(), ascii(vm, "\n").into()])?;
    }
    stdout(vm)?.as_record().map(|io| flush(vm, io)).transpose()?;
    Ok(if values.len() > 1 { vm.value(values.to_vec()) } else { values.first().copied().unwrap_or(NIL) })
}

#[method(Kernel, "display")]
fn display(vm: &mut Vm, value: Value, target: Option<Value>) -> Result<()> {
    let target = target.map_or_else(|| stdout(vm), Ok)?;
    emit(vm, target, &[value])
}
