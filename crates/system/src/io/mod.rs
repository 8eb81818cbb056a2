//! IO: what applies to a stream whichever way it runs.

pub mod buffer;
mod close;
mod coding;
mod control;
mod input;
mod lines;
mod mode;
mod open;
mod output;
mod popen;
mod position;
mod read;
mod readiness;
mod scheduled;
mod standard;
mod stream;
mod text;
mod transfer;
mod wait;
mod whole_file;
mod write;

pub use close::close;
pub use coding::Coding;
pub use open::{adopt, with_room};
pub use output::{
    flush, flush_at_exit, flush_standard_output, is_broken_standard_pipe, leave_output_to_parent, write_what_fits,
    writer_of,
};
pub use read::{read_available, would_block};
pub use standard::open_own_standard_streams;
pub use stream::{Kind, Stream};
pub use wait::{timed_out, wait, wait_within};
pub use whole_file::read_path;
pub use write::write_available;

use boule_vm::{Class, Gc, Result, Str, Value, Vm, class, method, sym};
use std::io::IsTerminal;
use std::os::fd::AsRawFd;

class!(IO < Object, allocator = allocate);

pub type Io = Gc<Stream>;

fn allocate(vm: &Vm, class: Class) -> Value {
    Gc::new(vm, class, Stream::default()).into()
}

/// Gives a blank stream all that another has, its buffers included.
pub fn hand_over(vm: &Vm, from: Io, to: Io) {
    *to.edit(vm) = std::mem::take(from.edit(vm));
}

/// For a stream that another Ractor is to have.
pub fn share_path(vm: &Vm, io: Io) {
    let path = io.view(vm).path.map(|path| Str::from_bytes(vm, path.bytes(vm), path.encoding()));
    io.edit(vm).path = path.inspect(|path| path.value().freeze());
}

/// The IO that a value is, or gives by `to_io`.
pub fn try_to_io(vm: &mut Vm, value: Value) -> Result<Option<Io>> {
    vm.try_convert(value, "IO", sym!("to_io"), Value::as_record)
}

pub fn to_io(vm: &mut Vm, value: Value) -> Result<Io> {
    vm.convert_by(value, "IO", sym!("to_io"), Value::as_record)
}

/// Runs a system call on the stream's file, once all output has reached it.
pub fn with_file<T>(
    vm: &mut Vm,
    io: Io,
    function: &str,
    call: impl FnOnce(&std::fs::File) -> std::io::Result<T>,
) -> Result<T> {
    flush(vm, io)?;
    call(io.view(vm).open_file(vm)?).map_err(|error| io.view(vm).failure(vm, &error, function))
}

/// As [`with_file`], for a call that can block. Input that was read ahead is given back, since it may go stale.
pub fn with_file_unlocked<T>(
    vm: &mut Vm,
    io: Io,
    function: &str,
    call: impl FnMut(&std::fs::File) -> std::io::Result<T>,
) -> Result<T> {
    flush(vm, io)?;
    if io.view(vm).writable {
        io.edit(vm).rewind_input();
    }
    transfer::blocking_call(vm, io, call)?.map_err(|error| io.view(vm).failure(vm, &error, function))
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
    Ok(io.view(vm).open_file(vm)?.as_raw_fd())
}

#[method(IO, "path", "to_path")]
fn path(vm: &Vm, io: Io) -> Option<Str> {
    io.view(vm).path.map(|path| path.duplicate(vm))
}

#[method(IO, "inspect")]
fn inspect(vm: &Vm, io: Io) -> Str {
    let stream = io.view(vm);
    match (stream.path, &stream.file) {
        _ if stream.kind == Kind::Uninitialized => Str::new(vm, &vm.default_to_s(io.into())),
        (Some(path), file) => {
            crate::path::inspect_with(vm, io.into(), path, if file.is_some() { "" } else { " (closed)" })
        }
        (None, file) => {
            let state = file.as_ref().map_or("(closed)".into(), |file| format!("fd {}", file.as_raw_fd()));
            Str::new(vm, &format!("#<{}:{state}>", vm.class_name_of(io.into())))
        }
    }
}

#[method(IO, "tty?", "isatty")]
fn is_tty(vm: &Vm, io: Io) -> Result<bool> {
    Ok(io.view(vm).open_file(vm)?.is_terminal())
}

#[method(IO, "flush")]
fn flush_output(vm: &mut Vm, io: Io) -> Result<Io> {
    let writer = io.view(vm).writer.unwrap_or(io);
    edit_open(vm, writer)?.rewind_input();
    flush(vm, writer).map(|()| io)
}

/// The state of an open stream, for changing.
fn edit_open(vm: &Vm, io: Io) -> Result<&mut Stream> {
    io.view(vm).open_file(vm)?;
    Ok(io.edit(vm))
}

#[method(IO, "sync")]
fn sync(vm: &Vm, io: Io) -> Result<bool> {
    Ok(edit_open(vm, io.view(vm).writer.unwrap_or(io))?.sync)
}

#[method(IO, "sync=")]
fn set_sync(vm: &Vm, io: Io, sync: Value) -> Result<Value> {
    edit_open(vm, io.view(vm).writer.unwrap_or(io))?.sync = sync.is_truthy();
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
