//! Making streams.

use super::coding::Coding;
use super::mode::Mode;
use super::output::flush;
use super::stream::{Kind, Stream};
use super::text::{read_byte_order_mark, set_encoding};
use super::{Io, to_io, try_to_io, with_file};
use crate::errno::{errno_error, or_raise};
use crate::finalizers;
use crate::os::{self, descriptor};
use crate::path::FilePath;
use boule_core::protocol::arguments::{Int, unsigned_int};
use boule_vm::Builtin::{ArgumentError, IOError, RuntimeError};
use boule_vm::{
    Arguments, Block, Class, Collection, Gc, Keywords, NIL, Nilable, Result, Str, Value, Vm, known_class, method, sym,
};
use libc::{O_ACCMODE, O_APPEND, O_CREAT, O_RDONLY, O_RDWR, O_TRUNC, O_WRONLY};
use nix::fcntl::OFlag;
use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::os::fd::{AsRawFd, IntoRawFd};
use std::path::Path;

/// Makes descriptors. If there is no room for more, it tries again once unreachable streams have been closed.
pub fn with_room<T>(vm: &mut Vm, mut make: impl FnMut(&mut Vm) -> Result<io::Result<T>>) -> Result<io::Result<T>> {
    match make(vm)? {
        Err(error) if matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE)) => {
            vm.collect(Collection::Major);
            finalizers::run_due_finalizers(vm)?;
            make(vm)
        }
        result => Ok(result),
    }
}

pub(super) fn try_open(vm: &mut Vm, path: &Path, flags: i32, permissions: u32) -> Result<io::Result<File>> {
    let (flags, bits) = (OFlag::from_bits_retain(flags) | OFlag::O_CLOEXEC, os::mode_bits(permissions));
    with_room(vm, |vm| crate::thread::blocking_call(vm, || Ok(nix::fcntl::open(path, flags, bits)?.into())))
}

fn open_path(vm: &mut Vm, path: &FilePath, flags: i32, permissions: u32) -> Result<File> {
    let opened = try_open(vm, path.as_ref(), flags, permissions)?;
    let mut file = opened.map_err(|error| path.failure(vm, &error, "rb_sysopen"))?;
    if flags & O_APPEND != 0 && flags & O_ACCMODE == O_WRONLY {
        // A pipe or a terminal has no position.
        file.seek(SeekFrom::End(0)).ok();
    }
    Ok(file)
}

pub(super) fn permissions(vm: &mut Vm, given: Option<Value>, keywords: Keywords<'_>) -> Result<u32> {
    match (given.and_then(Value::non_nil), keywords.get(vm, sym!("perm")).and_then(Value::non_nil)) {
        (Some(_), Some(_)) => Err(vm.error(ArgumentError, "perm specified twice")),
        (positional, named) => positional.or(named).map_or(Ok(0o666), |bits| unsigned_int(vm, bits)),
    }
}

pub(super) fn open_file(vm: &mut Vm, io: Io, path: &FilePath, mode: Mode, permissions: u32) -> Result<Io> {
    let flags = mode.flags.unwrap_or(O_RDONLY);
    let file = open_path(vm, path, flags, permissions)?;
    mode.apply(io.edit(vm), file, flags);
    io.edit(vm).path = (flags & libc::O_TMPFILE != libc::O_TMPFILE).then(|| path.to_ruby(vm));
    if mode.allows_mark && read_byte_order_mark(vm, io).is_err() {
        return vm.ensure(|vm| Err(vm.unwind(vm.cause())), |vm| super::close(vm, io));
    }
    Ok(io)
}

/// A stream on a descriptor that is open already, with `O_RDONLY`, `O_WRONLY` or `O_RDWR`.
pub fn adopt(vm: &Vm, class: Class, file: File, access: i32) -> Io {
    let io = Gc::new(vm, class, Stream::default());
    Mode::plain(vm).apply(io.edit(vm), file, access);
    io
}

#[method(IO, "initialize", private)]
fn initialize(vm: &mut Vm, io: Io, Int(fd): Int, mode: Option<Value>, keywords: Keywords<'_>) -> Result<Io> {
    let mode = Mode::new(vm, mode, keywords)?;
    let Nilable::<Str>(path) = vm.convert(keywords.get(vm, sym!("path")).unwrap_or(NIL))?;
    let actual = or_raise(vm, descriptor::status_flags(fd), "")?;
    let flags = mode.flags.unwrap_or(actual);
    if actual & O_ACCMODE != O_RDWR && actual & O_ACCMODE != flags & O_ACCMODE {
        return Err(errno_error(vm, libc::EINVAL, ""));
    }
    let stream = io.edit(vm);
    mode.apply(stream, descriptor::adopt(fd), flags);
    (stream.path, stream.sync) = (path.map(|path| path.duplicate(vm)), fd == 2);
    stream.is_borrowed = keywords.get(vm, sym!("autoclose")).is_some_and(|autoclose| !autoclose.is_truthy());
    if mode.allows_mark {
        read_byte_order_mark(vm, io)?;
    }
    Ok(io)
}

#[method(File, "initialize", private)]
fn initialize_file(vm: &mut Vm, io: Io, arguments: Arguments<'_>) -> Result<Io> {
    if io.view(vm).kind != Kind::Uninitialized {
        return Err(vm.error(RuntimeError, "reinitializing File"));
    }
    let (given, keywords) = (arguments.values(), arguments.keywords());
    vm.check_arity(given.len(), 1, 3)?;
    let (path, mode, bits) = (given[0], given.get(1).copied(), given.get(2).copied());
    if bits.is_none() && path.as_string().is_none() && vm.responds_to(path, sym!("to_int"), true)? {
        return vm.convert(path).and_then(|fd| initialize(vm, io, fd, mode, keywords));
    }
    let (path, mode) = (vm.convert(path)?, Mode::new(vm, mode, keywords)?);
    let bits = permissions(vm, bits, keywords)?;
    open_file(vm, io, &path, mode, bits)
}

fn instantiate(vm: &mut Vm, class: Class, arguments: Arguments<'_>) -> Result<Value> {
    let io = vm.allocate_instance(class)?;
    vm.send_with(io, sym!("initialize"), arguments, Block::NONE).map(|_| io)
}

#[method(IO, "new", singleton)]
fn new(vm: &mut Vm, class: Class, arguments: Arguments<'_>, block: Block) -> Result<Value> {
    if block.is_given() {
        let name = class.display_name(vm);
        vm.warn(format!("{name}::new() does not take block; use {name}::open() instead"))?;
    }
    instantiate(vm, class, arguments)
}

#[method(IO, "for_fd", singleton)]
fn for_fd(vm: &mut Vm, class: Class, fd: Int, mode: Option<Value>, keywords: Keywords<'_>) -> Result<Io> {
    initialize(vm, Gc::new(vm, class, Stream::default()), fd, mode, keywords)
}

/// Closes anything that is like an IO, unless it is closed already.
#[method(IO, "__finish", singleton)]
pub(super) fn finish(vm: &mut Vm, _: Value, io: Value) -> Result<()> {
    if vm.try_send(io, sym!("closed?"), &[])?.is_some_and(Value::is_truthy) {
        return Ok(());
    }
    vm.try_send(io, sym!("close"), &[]).map(drop).or_else(|unwind| {
        let message = vm.rescue(vm.class(IOError)).and_then(|error| vm.field(error, sym!("@__message")).as_string());
        if message.is_some_and(|message| message.bytes(vm) == b"closed stream") { Ok(()) } else { Err(unwind) }
    })
}

#[method(IO, "open", singleton)]
fn open(vm: &mut Vm, class: Class, arguments: Arguments<'_>, block: Block) -> Result<Value> {
    let io = instantiate(vm, class, arguments)?;
    if block.is_given() { vm.ensure(|vm| vm.call_block(block, &[io]), |vm| finish(vm, NIL, io)) } else { Ok(io) }
}

#[method(Kernel, "open", module_function)]
fn kernel_open(vm: &mut Vm, _: Value, arguments: Arguments<'_>, block: Block) -> Result<Value> {
    match arguments.values().first() {
        Some(&source) if source.as_string().is_none() && vm.responds_to(source, sym!("to_open"), false)? => {
            let io = vm.send_with(source, sym!("to_open"), arguments.skip(1), Block::NONE)?;
            if block.is_given() {
                vm.ensure(|vm| vm.call_block(block, &[io]), |vm| finish(vm, NIL, io))
            } else {
                Ok(io)
            }
        }
        Some(&path) if path.is_integer() || path.is_nil() => vm.convert::<Str>(path).map(Value::from),
        _ => open(vm, vm.class(known_class!(File)), arguments, block),
    }
}

#[method(IO, "sysopen", singleton)]
fn sysopen(vm: &mut Vm, _: Value, path: FilePath, mode: Option<Value>, bits: Option<Value>) -> Result<i32> {
    let none = Arguments::positional(&[]).keywords();
    let (flags, bits) = (Mode::new(vm, mode, none)?.flags.unwrap_or(O_RDONLY), permissions(vm, bits, none)?);
    open_path(vm, &path, flags, bits).map(File::into_raw_fd)
}

pub(super) fn new_pipe(vm: &mut Vm) -> Result<[File; 2]> {
    let made = with_room(vm, |_| Ok(nix::unistd::pipe2(OFlag::O_CLOEXEC | OFlag::O_NONBLOCK).map_err(Into::into)))?;
    or_raise(vm, made, "").map(|(reader, writer)| [reader.into(), writer.into()])
}

#[method(IO, "pipe", singleton)]
fn pipe(
    vm: &mut Vm,
    class: Class,
    external: Option<Value>,
    internal: Option<Value>,
    keywords: Keywords<'_>,
    block: Block,
) -> Result<Value> {
    let [reader, writer] = new_pipe(vm)?;
    let mut end = |file: File, access: i32| -> Result<Io> {
        let io = instantiate(vm, class, Arguments::positional(&[file.into_raw_fd().into(), access.into()]))?;
        vm.convert(io)
    };
    let (reader, writer) = (end(reader, O_RDONLY)?, end(writer, O_WRONLY)?);
    let is_binary = keywords.get(vm, sym!("binmode")).is_some_and(Value::is_truthy);
    let coding = if is_binary { Coding::binary(Default::default()) } else { Coding::default() };
    (reader.edit(vm).coding, writer.edit(vm).coding, writer.edit(vm).sync) = (coding, coding, true);
    if !is_binary || external.is_some_and(|external| !external.is_nil()) {
        writer.edit(vm).coding.external = None;
        set_encoding(vm, reader, external.unwrap_or(NIL), internal, keywords)?;
    }
    let pair = vm.value([reader, writer]);
    if !block.is_given() {
        return Ok(pair);
    }
    let close_both = |vm: &mut Vm| vm.ensure(|vm| finish(vm, NIL, reader.into()), |vm| finish(vm, NIL, writer.into()));
    vm.ensure(|vm| vm.call_block(block, &[pair]), close_both)
}

fn copy_settings(vm: &Vm, io: Io, from: Io) {
    let stream = io.edit(vm);
    (stream.readable, stream.writable, stream.is_appending) =
        (from.view(vm).readable, from.view(vm).writable, from.view(vm).is_appending);
    (stream.sync, stream.coding, stream.path, stream.lineno) =
        (from.view(vm).sync, from.view(vm).coding, from.view(vm).path, from.view(vm).lineno);
    (stream.timeout, stream.child) = (from.view(vm).timeout, from.view(vm).child);
}

#[method(IO, "initialize_copy", private, mutates)]
fn initialize_copy(vm: &mut Vm, io: Io, original: Value) -> Result<Io> {
    let original = to_io(vm, original)?;
    if io != original {
        original.edit(vm).rewind_input();
        flush(vm, original)?;
        let file = with_room(vm, |vm| Ok(original.view(vm).open_file(vm)?.try_clone()))?;
        let file = file.map_err(|error| original.view(vm).failure(vm, &error, "rb_io_init_copy"))?;
        io.edit(vm).attach(file);
        copy_settings(vm, io, original);
        if let Some(writer) = original.view(vm).writer {
            let copy = initialize_copy(vm, Gc::new(vm, vm.class(known_class!(IO)), Stream::default()), writer.into())?;
            io.edit(vm).writer = Some(copy);
        }
    }
    Ok(io)
}

fn access_letters(vm: &Vm, io: Io) -> &'static str {
    match (io.view(vm).is_appending, io.view(vm).readable, io.view(vm).writable) {
        (true, true, _) => "a+",
        (true, false, _) => "a",
        (_, true, true) => "r+",
        (_, true, false) => "r",
        _ => "w",
    }
}

/// Makes the stream's descriptor another for the source's file.
fn take_over(vm: &mut Vm, io: Io, source: Io) -> Result<()> {
    let fd = io.view(vm).file.as_ref().map(File::as_raw_fd);
    let is_standard = fd.is_some_and(|fd| fd <= 2) && io.view(vm).is_borrowed;
    if is_standard && if fd == Some(0) { !source.view(vm).readable } else { !source.view(vm).writable } {
        let (name, old, new) = (
            io.view(vm).path.map(|path| path.text(vm)).unwrap_or_default(),
            access_letters(vm, io),
            access_letters(vm, source),
        );
        return Err(vm.error(ArgumentError, format!("{name} can't change access mode from \"{old}\" to \"{new}\"")));
    }
    super::text::end_text(vm, io)?;
    flush(vm, io)?;
    io.edit(vm).rewind_input();
    source.edit(vm).rewind_input();
    let file = with_file(vm, source, "io_reopen", |file| match fd {
        Some(fd) => {
            if fd != file.as_raw_fd() {
                descriptor::redirect_with(file.as_raw_fd(), fd, if fd > 2 { libc::O_CLOEXEC } else { 0 })?;
            }
            // `attach` lets go of the File that holds this number now, without closing it.
            Ok(descriptor::adopt(fd))
        }
        None => file.try_clone(),
    })?;
    let (stream, own_path) = (io.edit(vm), io.view(vm).path.filter(|_| is_standard));
    stream.discard_input();
    stream.attach(file);
    copy_settings(vm, io, source);
    io.edit(vm).path = io.view(vm).path.or(own_path);
    Ok(())
}

#[method(IO, "reopen", mutates)]
fn reopen(vm: &mut Vm, io: Io, target: Value, mode: Option<Value>, keywords: Keywords<'_>) -> Result<Io> {
    if let Some(source) = if mode.is_none() && keywords.is_empty() { try_to_io(vm, target)? } else { None } {
        io.view(vm).open_file(vm)?;
        if source != io {
            take_over(vm, io, source)?;
            vm.change_class(io.into(), vm.real_class_of(source.into()));
        }
        return Ok(io);
    }
    let (path, mut mode) = (vm.convert(target)?, Mode::new(vm, mode, keywords)?);
    if mode.flags.is_none() && io.view(vm).kind != Kind::Uninitialized {
        let ending = if io.view(vm).is_appending { O_APPEND } else { O_TRUNC };
        mode.flags = Some(match (io.view(vm).readable, io.view(vm).writable) {
            (true, true) => O_RDWR | O_CREAT | ending & O_APPEND,
            (true, false) => O_RDONLY,
            _ => O_WRONLY | O_CREAT | ending,
        });
        mode.coding = if keywords.is_empty() { io.view(vm).coding } else { mode.coding };
    }
    flush(vm, io)?;
    let source = open_file(vm, Gc::new(vm, vm.class(known_class!(File)), Stream::default()), &path, mode, 0o666)?;
    source.edit(vm).sync = io.view(vm).sync;
    vm.ensure(|vm| take_over(vm, io, source), |vm| super::close::close(vm, source)).map(|()| io)
}
