//! IO: what applies to a stream whichever way it runs.

mod open;
mod read;
mod standard;
mod stream;
mod wait;
mod write;

pub(crate) use stream::Stream;

use crate::errno::checked;
use boule_vm::Builtin::IOError;
use boule_vm::{Class, Encoding, Gc, Keywords, Result, Str, Value, Vm, class, method, sym};
use std::io::{IsTerminal, Seek, SeekFrom};
use std::os::fd::AsRawFd;
use stream::flush;

class!(IO < Object, allocator = allocate);

type Io = Gc<Stream>;

fn allocate(vm: &Vm, class: Class) -> Value {
    Gc::new(vm, class, Stream::default()).into()
}

/// The IO that a value is, or gives by `to_io`.
pub(crate) fn try_to_io(vm: &mut Vm, value: Value) -> Result<Option<Io>> {
    vm.try_convert(value, "IO", sym!("to_io"), Value::as_record)
}

fn to_io(vm: &mut Vm, value: Value) -> Result<Io> {
    vm.convert_by(value, "IO", sym!("to_io"), Value::as_record)
}

/// Runs a system call on the stream's file, once all output has reached it.
pub(crate) fn with_file<T>(
    vm: &mut Vm,
    io: Io,
    function: &str,
    call: impl FnOnce(&std::fs::File) -> std::io::Result<T>,
) -> Result<T> {
    flush(vm, io)?;
    call(io.open_file(vm)?).map_err(|error| io.failure(vm, &error, function))
}

#[method(IO, "try_convert", singleton)]
fn try_convert(vm: &mut Vm, _: Value, value: Value) -> Result<Option<Io>> {
    try_to_io(vm, value)
}

#[method(IO, "to_io")]
fn itself(_: &Vm, io: Io) -> Io {
    io
}

#[method(IO, "fileno", "to_i")]
fn fileno(vm: &Vm, io: Io) -> Result<i32> {
    Ok(io.open_file(vm)?.as_raw_fd())
}

#[method(IO, "path", "to_path")]
fn path(vm: &Vm, io: Io) -> Option<Str> {
    io.path.map(|path| path.duplicate(vm))
}

#[method(IO, "inspect")]
fn inspect(vm: &Vm, io: Io) -> String {
    let shown = match (io.path.map(|path| path.text(vm)), &io.file) {
        (Some(path), Some(_)) => path.into(),
        (Some(path), None) => format!("{path} (closed)"),
        (None, Some(file)) => format!("fd {}", file.as_raw_fd()),
        (None, None) => "(closed)".into(),
    };
    format!("#<{}:{shown}>", vm.class_name_of(io.into()))
}

#[method(IO, "tty?", "isatty")]
fn is_tty(vm: &Vm, io: Io) -> Result<bool> {
    Ok(io.open_file(vm)?.is_terminal())
}

#[method(IO, "flush")]
fn flush_output(vm: &mut Vm, io: Io) -> Result<Io> {
    io.open_file(vm)?;
    flush(vm, io).map(|()| io)
}

#[method(IO, "fsync", "fdatasync")]
fn fsync(vm: &mut Vm, io: Io) -> Result<i32> {
    with_file(vm, io, "rb_io_fsync", |file| file.sync_all()).map(|()| 0)
}

#[method(IO, "close")]
fn close(vm: &mut Vm, io: Io) -> Result<()> {
    let flushed = flush(vm, io);
    let released = io.edit(vm).release();
    flushed?;
    released.map_err(|error| io.failure(vm, &error, "fptr_finalize_flush"))
}

fn close_half(vm: &mut Vm, io: Io, other_is_open: bool, half: &str) -> Result<()> {
    if other_is_open && io.file.is_some() {
        return Err(vm.error(IOError, format!("closing non-duplex IO for {half}")));
    }
    close(vm, io)
}

#[method(IO, "close_read")]
fn close_read(vm: &mut Vm, io: Io) -> Result<()> {
    close_half(vm, io, io.writable, "reading")
}

#[method(IO, "close_write")]
fn close_write(vm: &mut Vm, io: Io) -> Result<()> {
    close_half(vm, io, io.readable, "writing")
}

#[method(IO, "closed?")]
fn is_closed(_: &Vm, io: Io) -> bool {
    io.file.is_none()
}

/// The state of an open stream, for changing.
fn edit_open(vm: &Vm, io: Io) -> Result<&mut Stream> {
    io.open_file(vm)?;
    Ok(io.edit(vm))
}

#[method(IO, "sync")]
fn sync(vm: &Vm, io: Io) -> Result<bool> {
    Ok(edit_open(vm, io)?.sync)
}

#[method(IO, "sync=")]
fn set_sync(vm: &Vm, io: Io, sync: Value) -> Result<Value> {
    edit_open(vm, io)?.sync = sync.is_truthy();
    Ok(sync)
}

#[method(IO, "autoclose?")]
fn is_autoclose(vm: &Vm, io: Io) -> Result<bool> {
    Ok(!edit_open(vm, io)?.is_borrowed)
}

#[method(IO, "autoclose=")]
fn set_autoclose(vm: &Vm, io: Io, autoclose: bool) -> Result<bool> {
    edit_open(vm, io)?.is_borrowed = !autoclose;
    Ok(autoclose)
}

#[method(IO, "fcntl")]
fn fcntl(vm: &mut Vm, io: Io, command: i64, argument: Option<i64>) -> Result<i32> {
    let command = command as i32;
    if ![libc::F_GETFD, libc::F_SETFD, libc::F_GETFL, libc::F_SETFL, libc::F_DUPFD].contains(&command) {
        return Err(
            vm.error(boule_vm::Builtin::NotImplementedError, format!("fcntl command {command} is not supported"))
        );
    }
    with_file(vm, io, "rb_fcntl", |file| {
        // SAFETY: these commands take an integer, and touch no memory.
        checked(unsafe { libc::fcntl(file.as_raw_fd(), command, argument.unwrap_or(0) as i32) })
    })
}

#[method(IO, "close_on_exec?")]
fn is_close_on_exec(vm: &mut Vm, io: Io) -> Result<bool> {
    Ok(fcntl(vm, io, libc::F_GETFD.into(), None)? & libc::FD_CLOEXEC != 0)
}

#[method(IO, "close_on_exec=")]
fn set_close_on_exec(vm: &mut Vm, io: Io, closes: bool) -> Result<()> {
    fcntl(vm, io, libc::F_SETFD.into(), closes.then_some(libc::FD_CLOEXEC.into())).map(drop)
}

#[method(IO, "binmode")]
fn binmode(vm: &Vm, io: Io) -> Result<Io> {
    let stream = edit_open(vm, io)?;
    (stream.binmode, stream.external, stream.internal) = (true, Some(Encoding::BINARY), None);
    Ok(io)
}

#[method(IO, "binmode?")]
fn is_binmode(vm: &Vm, io: Io) -> Result<bool> {
    Ok(edit_open(vm, io)?.binmode)
}

#[method(IO, "external_encoding")]
fn external_encoding(vm: &Vm, io: Io) -> Option<Value> {
    let encoding = io.external.or((!io.writable).then(|| crate::encoding::default_external(vm)));
    encoding.map(|encoding| crate::encoding::object(vm, encoding))
}

#[method(IO, "internal_encoding")]
fn internal_encoding(vm: &Vm, io: Io) -> Option<Value> {
    io.internal.map(|encoding| crate::encoding::object(vm, encoding))
}

#[method(IO, "set_encoding")]
fn set_encoding(vm: &mut Vm, io: Io, external: Value, internal: Option<Value>, _: Keywords<'_>) -> Result<Io> {
    let (external, named_internal) = open::encodings(vm, external)?;
    let internal = open::encodings(vm, internal.unwrap_or_default())?.0.or(named_internal);
    let stream = io.edit(vm);
    (stream.external, stream.internal) = (external, internal.filter(|&internal| Some(internal) != external));
    Ok(io)
}

#[method(IO, "pos", "tell")]
fn position(vm: &mut Vm, io: Io) -> Result<i64> {
    Ok(with_file(vm, io, "rb_io_tell", |mut file| file.stream_position())? as i64 - io.buffered().len() as i64)
}

#[method(IO, "sysseek")]
fn seek_to(vm: &mut Vm, io: Io, offset: i64, whence: Option<Value>) -> Result<u64> {
    let whence = match whence.map(|whence| (whence, whence.as_symbol().map(|name| name.bytes()))) {
        None | Some((_, Some(b"SET"))) => libc::SEEK_SET,
        Some((_, Some(b"CUR"))) => libc::SEEK_CUR,
        Some((_, Some(b"END"))) => libc::SEEK_END,
        Some((whence, _)) => crate::format::to_int(vm, whence)?,
    };
    let target = match whence {
        libc::SEEK_SET => Some(SeekFrom::Start(offset as u64)),
        libc::SEEK_CUR => Some(SeekFrom::Current(offset.saturating_sub(io.buffered().len() as i64))),
        _ => (whence == libc::SEEK_END).then_some(SeekFrom::End(offset)),
    };
    let position =
        with_file(vm, io, "rb_io_seek", |mut file| file.seek(target.ok_or(std::io::ErrorKind::InvalidInput)?))?;
    io.edit(vm).consume(io.buffered().len());
    Ok(position)
}

#[method(IO, "seek")]
fn seek(vm: &mut Vm, io: Io, offset: i64, whence: Option<Value>) -> Result<i32> {
    seek_to(vm, io, offset, whence).map(|_| 0)
}

#[method(IO, "pos=")]
fn set_position(vm: &mut Vm, io: Io, offset: i64) -> Result<u64> {
    seek_to(vm, io, offset, None)
}

#[method(IO, "rewind")]
fn rewind(vm: &mut Vm, io: Io) -> Result<i32> {
    io.edit(vm).lineno = 0;
    seek(vm, io, 0, None)
}
