//! Writing. All but `write` itself works on any object that has a `write`.

use super::output::{flush, put, put_now, write_failure, writer_of};
use super::read::{raises, stop_blocking, would_block};
use super::scheduled::hook_result;
use super::transfer::{Private, attempt, blocking_call, call_hook, write_parts};
use super::{Io, Kind, buffer, wait};
use crate::fiber::scheduler;
use crate::os::descriptor::is_nonblocking;
use crate::thread;
use boule_core::formats::format;
use boule_core::objects::callable::parameters;
use boule_core::protocol::caller::deprecate;
use boule_core::strings::string::{self, TextOfString, ascii};
use boule_text::characters::{self, Text};
use boule_vm::{Encoding, Keywords, NIL, Rest, Result, Str, Value, Vm, method, sym};
use std::os::unix::fs::FileExt;

#[inline]
fn encoded(vm: &mut Vm, io: Io, value: Value) -> Result<Str> {
    let string = vm.to_s(value)?;
    super::text::encode(vm, io.view(vm).writer.unwrap_or(io), string)
}

#[method(IO, "write", borrows(strings))]
pub(super) fn write(vm: &mut Vm, io: Io, values: Rest<'_>) -> Result<usize> {
    let string = match *values {
        [value] => encoded(vm, io, value)?,
        _ => {
            let room = values.iter().filter_map(|value| value.as_string()).map(Str::len).sum();
            let joined = Str::with_capacity(vm, room, Encoding::BINARY)?;
            for &value in values.iter() {
                let string = encoded(vm, io, value)?;
                joined.append(vm, string.bytes(vm))?;
            }
            writer_of(vm, io).map(|_| joined)?
        }
    };
    let len = string.len();
    if len > 0 {
        let writer = writer_of(vm, io)?;
        put(vm, writer, string, b"")?;
    } else {
        io.view(vm).check_initialized(vm)?;
    }
    Ok(len)
}

/// Writes at once, and without conversion.
#[method(IO, "__write_bytes")]
fn write_bytes(vm: &mut Vm, io: Io, bytes: Str) -> Result<()> {
    let writer = writer_of(vm, io)?;
    writer.edit(vm).rewind_input();
    put_now(vm, writer, bytes, b"")
}

/// One write, past the buffer. `None` if it would block.
fn write_once(vm: &mut Vm, writer: Io, bytes: &[u8]) -> Result<Option<usize>> {
    let kind = writer.view(vm).kind;
    writer.edit(vm).rewind_input();
    let moved = attempt(vm, writer, libc::POLLOUT, |fd| write_parts(kind, fd, [bytes]))?;
    moved.map_err(|error| write_failure(vm, writer, &error))
}

#[method(IO, "syswrite")]
fn syswrite(vm: &mut Vm, io: Io, value: Value) -> Result<usize> {
    let (string, writer) = (vm.to_s(value)?, writer_of(vm, io)?);
    let string = Private::copy_of(vm, string);
    if !writer.view(vm).output.is_empty() {
        vm.warn("syswrite for buffered IO")?;
    }
    let (bytes, mut written) = (string.bytes(vm), 0);
    loop {
        thread::serve_interrupts(vm)?;
        let Some(count) = write_once(vm, writer, &bytes[written..])? else {
            wait(vm, writer, libc::POLLOUT)?;
            continue;
        };
        written += count;
        // The system would go on by itself for a socket that blocks, but is never asked to wait for one.
        let goes_on = written < bytes.len() && writer.view(vm).kind == Kind::Socket;
        if !goes_on || is_nonblocking(writer.view(vm).descriptor(vm)?).unwrap_or(true) {
            return Ok(written);
        }
    }
}

#[method(IO, "write_nonblock")]
fn write_nonblock(vm: &mut Vm, io: Io, value: Value, keywords: Keywords<'_>) -> Result<Value> {
    raises(vm, keywords).and_then(|raises| write_available(vm, io, value, raises))
}

pub fn write_available(vm: &mut Vm, io: Io, value: Value, raises: bool) -> Result<Value> {
    let (string, writer) = (vm.to_s(value)?, writer_of(vm, io)?);
    let string = Private::copy_of(vm, string);
    flush(vm, writer)?;
    stop_blocking(vm, writer)?;
    let bytes = string.bytes(vm);
    match write_once(vm, writer, bytes)? {
        Some(count) => Ok(vm.value(count)),
        None => would_block(vm, raises, false, "write"),
    }
}

#[method(IO, "pwrite")]
fn pwrite(vm: &mut Vm, io: Io, value: Value, offset: i64) -> Result<usize> {
    let (string, writer) = (vm.to_s(value)?, writer_of(vm, io)?);
    let string = Private::copy_of(vm, string);
    flush(vm, writer)?;
    let bytes = string.bytes(vm);
    let written = match scheduler::with_hook(vm, sym!("io_pwrite"))? {
        Some(scheduler) => {
            let (len, string) = (bytes.len(), string::frozen(string.into_string()));
            let answer = buffer::lend(vm, string, 0, |vm, buffer| {
                let arguments = [writer.into(), buffer, vm.integer(offset), vm.value(len), 0.into()];
                call_hook(vm, writer, scheduler, sym!("io_pwrite"), &arguments)
            })?;
            hook_result(vm, answer, len)?
        }
        None => blocking_call(vm, writer, |file| file.write_at(bytes, offset as u64))?,
    };
    written.map_err(|error| writer.view(vm).failure(vm, &error, "rb_io_pwrite"))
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
    if let Some(io) =
        plain_stream(vm, target).filter(|io| io.view(vm).writer.unwrap_or(*io).view(vm).coding.keeps_ascii_output())
    {
        let (text, writer) = (encoded(vm, io, text.into())?, writer_of(vm, io)?);
        return put(vm, writer, text, b"\n");
    }
    let pieces = [text.into(), ascii(vm, "\n").into()];
    if parameters::arity_of(vm, vm.find_method(target, sym!("write")).method) == 1 {
        if vm.is_verbose() && vm.global(sym!("$stderr"))? != target {
            let prefix = vm.method_prefix(target)?;
            deprecate(vm, &format!("{prefix}write is outdated interface"))?;
        }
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
        bytes if bytes.ends_with(characters::encode_char(10, line.encoding(), newline).unwrap_or(b"\n")) => {
            emit(vm, target, line.into())
        }
        _ => emit_line(vm, target, line),
    }
}

fn put_lines(vm: &mut Vm, target: Value, value: Value) -> Result<()> {
    let array = if value.as_string().is_some() { None } else { vm.try_to_array(value)? };
    let Some(array) = array else { return vm.to_s(value).and_then(|line| put_line(vm, target, line)) };
    vm.poll()?;
    match vm
        .guard_recursion(sym!("puts"), value, NIL, |vm| array.iter().try_for_each(|item| put_lines(vm, target, item)))?
    {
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
    let text = format::format(vm, NIL, arguments)?;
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
    // It is for debugging, so it does not set off an interrupt that is waiting for a blocking call.
    if thread::has_pending_interrupts(vm) { thread::uninterrupted(vm, |vm| show(vm, values)) } else { show(vm, values) }
}

fn show(vm: &mut Vm, values: Rest<'_>) -> Result<Value> {
    for &value in values.iter() {
        let (line, target) = (string::inspect_value(vm, value)?, stdout(vm)?);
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
