//! IO objects, and files by name.

use super::open_file::{self, APPEND, Encodings, READABLE, WRITABLE, boule_file};
use crate::boundary::glue;
use crate::prelude::*;
use crate::text::EncodingType;
use boule_core::strings::encoding;
use boule_system::io::{self, Io, Stream};
use boule_system::thread::Wait;

/// `rb_io_t *`
#[derive(Clone, Copy)]
struct Opened(Io);

impl crate::boundary::FromC for Opened {
    type Raw = *const Io;

    unsafe fn from_c(vm: &Vm, open: *const Io) -> Result<Self> {
        crate::objects::basic::pass_on_writes(vm)?;
        // SAFETY: it is null, or an `Open`, which starts with its IO.
        unsafe { open.as_ref() }.map(|&io| Self(io)).ok_or_else(|| vm.error(Builtin::IOError, "uninitialized stream"))
    }
}

#[api]
fn rb_io_check_initialized(_: &Vm, _: Opened) {}

#[api]
fn rb_io_check_closed(vm: &Vm, Opened(io): Opened) -> Result<i32> {
    io.view(vm).descriptor(vm)
}

#[api(rb_io_check_char_readable, rb_io_check_byte_readable)]
fn rb_io_check_readable(vm: &mut Vm, open: Opened) -> Result<()> {
    rb_io_check_closed(vm, open)?;
    if open.0.view(vm).readable {
        io::flush(vm, open.0)
    } else {
        Err(vm.error(Builtin::IOError, "not opened for reading"))
    }
}

#[api]
fn rb_io_check_writable(vm: &Vm, open: Opened) -> Result<()> {
    rb_io_check_closed(vm, open)?;
    if open.0.view(vm).writable { Ok(()) } else { Err(vm.error(Builtin::IOError, "not opened for writing")) }
}

#[api]
fn rb_io_set_nonblock(vm: &Vm, open: Opened) -> Result<()> {
    boule_system::errno::or_raise(
        vm,
        boule_system::os::descriptor::set_nonblocking(rb_io_check_closed(vm, open)?, true),
        "",
    )
}

#[api]
fn rb_io_synchronized(vm: &Vm, Opened(io): Opened) {
    io.edit(vm).sync = true;
}

#[api]
fn rb_io_read_pending(vm: &Vm, Opened(io): Opened) -> bool {
    io.view(vm).has_input()
}

#[api]
fn rb_io_read_check(vm: &mut Vm, open: Opened) -> Result<()> {
    if rb_io_read_pending(vm, open) { Ok(()) } else { io::wait(vm, open.0, libc::POLLIN) }
}

#[api]
fn rb_io_stdio_file(vm: &Vm, open: Opened) -> Result<*mut libc::FILE> {
    let (descriptor, stream) = (rb_io_check_closed(vm, open)?, open.0.view(vm));
    let mode = if stream.readable && stream.writable {
        c"r+"
    } else if stream.writable {
        c"w"
    } else {
        c"r"
    };
    // SAFETY: the view has just been brought up to date, and the mode is a C string.
    unsafe {
        let stdio = &mut (*boule_file(vm, open.0)).open.stdio;
        if stdio.is_null() {
            *stdio = libc::fdopen(descriptor, mode.as_ptr());
        }
        boule_system::errno::system_call(vm, if stdio.is_null() { -1 } else { 0 }, "fdopen").map(|_| *stdio)
    }
}

#[api]
fn rb_io_taint_check(vm: &mut Vm, io: Value) -> Result<Value> {
    vm.prepare_change(io).map(|()| io)
}

#[api]
fn rb_io_get_io(vm: &mut Vm, value: Value) -> Result<Io> {
    io::to_io(vm, value)
}

#[api]
fn rb_io_check_io(vm: &mut Vm, value: Value) -> Result<Value> {
    io::try_to_io(vm, value).map(|io| vm.value(io))
}

#[api]
fn rb_io_get_write_io(vm: &Vm, io: Io) -> Result<Io> {
    io.view(vm).check_initialized(vm).map(|()| io.view(vm).writer.unwrap_or(io))
}

#[api]
fn rb_io_set_write_io(vm: &Vm, io: Io, writer: Value) -> Result<Value> {
    let writer =
        writer.is_truthy().then(|| writer.as_record().ok_or_else(|| vm.wrong_type(writer, "IO"))).transpose()?;
    Ok(vm.value(std::mem::replace(&mut io.edit(vm).writer, writer)))
}

#[api]
fn rb_io_bufwrite(vm: &mut Vm, io: Io, bytes: Bytes) -> Result<usize> {
    let text = Str::from_bytes(vm, bytes.given, io.view(vm).coding.external.unwrap_or(Encoding::BINARY));
    glue(vm, sym!("__call_core"), &[io.into(), sym!("write").into(), text.into()]).map(|_| bytes.given.len())
}

#[api]
unsafe fn rb_fdopen(vm: &Vm, descriptor: i32, mode: &CStr) -> Result<*mut libc::FILE> {
    // SAFETY: the mode is a C string.
    let file = unsafe { libc::fdopen(descriptor, mode.as_ptr()) };
    boule_system::errno::system_call(vm, if file.is_null() { -1 } else { 0 }, "").map(|_| file)
}

#[api]
fn rb_glob(vm: &mut Vm, pattern: &CStr, visit: Function, argument: u64) -> Result<()> {
    let pattern = encoding::external(vm, pattern.to_bytes());
    let paths: Array = glue(vm, sym!("__glob"), &[pattern.into()]).and_then(|paths| vm.convert(paths))?;
    for index in 0..paths.len() {
        let path: Str = vm.convert(paths.at(index as i64))?;
        let kind = std::ptr::from_ref(EncodingType::of(path.encoding()));
        let text = std::ffi::CString::new(path.bytes(vm)).unwrap_or_default();
        call_within(vm, visit, [text.as_ptr() as u64, argument, kind as u64])?;
    }
    Ok(())
}

#[api]
fn rb_io_descriptor(vm: &mut Vm, value: Value) -> Result<i64> {
    if value.as_record::<Stream>().is_none()
        && let Some(number) = vm.try_send(value, sym!("fileno"), &[])?
    {
        return vm.convert(number);
    }
    Ok(io::to_io(vm, value)?.view(vm).descriptor(vm)?.into())
}

#[api]
fn rb_io_open_descriptor(
    vm: &mut Vm,
    class: Class,
    descriptor: i32,
    mode: i32,
    path: Value,
    timeout: Value,
    encodings: Out<Encodings>,
) -> Result<Io> {
    let path = path.non_nil().map(|path| vm.convert::<Str>(path)).transpose()?;
    let io = io::adopt(vm, class, boule_system::os::descriptor::adopt(descriptor), libc::O_RDWR);
    let stream = io.edit(vm);
    open_file::set_mode(stream, mode);
    (stream.path, stream.timeout) = (path.map(|path| path.duplicate(vm)), timeout);
    encodings.get().inspect(|encodings| encodings.apply(stream));
    Ok(io)
}

#[api]
fn rb_io_oflags_fmode(flags: i32) -> i32 {
    let others = [(libc::O_APPEND, APPEND), (libc::O_CREAT, 0x80), (libc::O_EXCL, 0x400), (libc::O_TRUNC, 0x800)];
    let access = [READABLE, WRITABLE, READABLE | WRITABLE, 0][(flags & libc::O_ACCMODE) as usize];
    others.iter().filter(|(flag, _)| flags & flag != 0).fold(access, |mode, (_, bit)| mode | bit)
}

#[api]
fn rb_io_extract_modeenc(
    vm: &mut Vm,
    mode: Out<Value>,
    permissions: Out<Value>,
    options: Value,
    flags: Out<i32>,
    kind: Out<i32>,
    encodings: Out<Encodings>,
) -> Result<()> {
    let parts: Array =
        glue(vm, sym!("__parse_mode"), &[mode.get().unwrap_or(NIL), options]).and_then(|parts| vm.convert(parts))?;
    let (open_flags, own_flags) = (vm.convert::<i64>(parts.at(0))? as i32, vm.convert::<i64>(parts.at(1))? as i32);
    flags.set(open_flags);
    kind.set(rb_io_oflags_fmode(open_flags) | own_flags);
    encodings.set(Encodings::new(encoding::of(vm, parts.at(2)), encoding::of(vm, parts.at(3))));
    if options.as_hash().is_some_and(|options| options.get_immediate(sym!("mode")).is_some()) {
        mode.set(parts.at(4));
    }
    match (permissions.get().and_then(Value::non_nil), parts.at(5).non_nil()) {
        (Some(_), Some(_)) => return Err(vm.error(Builtin::ArgumentError, "perm specified twice")),
        (None, Some(given)) => permissions.set(given),
        (_, None) => {}
    }
    Ok(())
}

#[api]
fn rb_io_extract_encoding_option(
    vm: &mut Vm,
    options: Value,
    first: Out<Option<&'static EncodingType>>,
    second: Out<Option<&'static EncodingType>>,
    mode: Out<i32>,
) -> Result<bool> {
    if options.is_nil() || glue(vm, sym!("__named_encodings"), &[options])?.is_nil() {
        return Ok(false);
    }
    let parts: Array = glue(vm, sym!("__parse_mode"), &[NIL, options]).and_then(|parts| vm.convert(parts))?;
    let found = Encodings::new(encoding::of(vm, parts.at(2)), encoding::of(vm, parts.at(3)));
    first.set(found.first);
    second.set(found.second);
    mode.set(mode.get().unwrap_or(0) | vm.convert::<i64>(parts.at(1))? as i32 & 0x10_0000);
    Ok(true)
}

fn mode_parts(vm: &mut Vm, mode: &CStr) -> Result<[i32; 2]> {
    let parts: Array = glue(vm, sym!("__parse_mode"), &[vm.value(&*mode.to_string_lossy()), NIL])
        .and_then(|parts| vm.convert(parts))?;
    Ok([vm.convert::<i64>(parts.at(0))? as i32, vm.convert::<i64>(parts.at(1))? as i32])
}

#[api]
fn rb_io_modestr_oflags(vm: &mut Vm, mode: &CStr) -> Result<i32> {
    mode_parts(vm, mode).map(|[flags, _]| flags)
}

#[api]
fn rb_io_modestr_fmode(vm: &mut Vm, mode: &CStr) -> Result<i32> {
    mode_parts(vm, mode).map(|[flags, own]| rb_io_oflags_fmode(flags) | own)
}

/// The events that have come, or false when the time is up.
#[api]
fn rb_io_wait(vm: &mut Vm, io: Value, events: Value, timeout: Value) -> Result<Value> {
    let (io, events) = (io::to_io(vm, io)?, vm.convert::<i64>(events)? as i16);
    io.view(vm).descriptor(vm)?;
    let timeout = if timeout == UNDEF || timeout.is_nil() { io.view(vm).timeout } else { timeout };
    let limit = Wait::for_interval(vm, Some(timeout), Wait::Forever)?;
    Ok(Some(io::wait_within(vm, io, events, limit)?)
        .filter(|&ready| ready != 0)
        .map_or(FALSE, |ready| Value::small(ready.into())))
}

#[api]
fn rb_io_maybe_wait(vm: &mut Vm, error: i32, io: Value, events: Value, timeout: Value) -> Result<Value> {
    io::to_io(vm, io)?.view(vm).descriptor(vm)?;
    match error {
        libc::EINTR => boule_system::thread::serve_interrupts(vm).map(|()| events),
        libc::EAGAIN => rb_io_wait(vm, io, events, timeout),
        _ => Ok(NIL),
    }
}

fn maybe_wait_to_be(vm: &mut Vm, error: i32, io: Value, event: i16, timeout: Value, state: &str) -> Result<i64> {
    match rb_io_maybe_wait(vm, error, io, Value::small(event.into()), timeout)? {
        FALSE => Err(io::timed_out(vm, &format!("Timed out waiting for IO to become {state}!"))),
        ready => Ok(ready.as_fixnum().unwrap_or(0)),
    }
}

#[api]
fn rb_io_maybe_wait_readable(vm: &mut Vm, error: i32, io: Value, timeout: Value) -> Result<i64> {
    maybe_wait_to_be(vm, error, io, libc::POLLIN, timeout, "readable")
}

#[api]
fn rb_io_maybe_wait_writable(vm: &mut Vm, error: i32, io: Value, timeout: Value) -> Result<i64> {
    maybe_wait_to_be(vm, error, io, libc::POLLOUT, timeout, "writable")
}

#[api]
fn rb_file_open_str(vm: &mut Vm, path: Value, mode: Option<&CStr>) -> Result<Value> {
    let mode = mode.ok_or_else(|| vm.error(Builtin::ArgumentError, "mode not specified"))?;
    glue(vm, sym!("__rb_file_open_str"), &[path, vm.value(&*mode.to_string_lossy())])
}

#[api]
fn rb_file_open(vm: &mut Vm, path: &CStr, mode: Option<&CStr>) -> Result<Value> {
    rb_file_open_str(vm, encoding::external(vm, path.to_bytes()).into(), mode)
}

#[api]
fn rb_is_absolute_path(_: &Vm, path: &CStr) -> bool {
    path.to_bytes().starts_with(b"/")
}

forward! {
    rb_io_addstr(io, text);
    rb_io_ascii8bit_binmode | rb_io_binmode(io: Value);
    rb_io_close(io) = "IO#close";
    rb_io_closed_p(io) = "IO#closed?";
    rb_io_eof(io) = "IO#eof?";
    rb_io_fdopen(descriptor: i32, flags: i32, path: Option<&CStr>);
    rb_io_flush(io);
    rb_io_getbyte(io) = "IO#getbyte";
    rb_io_gets(io);
    rb_io_path(io) = "IO#path";
    rb_io_print(arguments: Args, io);
    rb_io_printf(arguments: Args, io);
    rb_io_puts(arguments: Args, io);
    rb_io_set_timeout(io, seconds) = "IO#timeout=";
    rb_io_timeout(io) = "IO#timeout";
    rb_io_ungetbyte(io, byte) = "IO#ungetbyte";
    rb_io_ungetc(io, character) = "IO#ungetc";
    rb_io_write(io, text) = "#write";
    rb_gets() = "Kernel.gets";
    rb_write_error(text: &CStr) -> ();
    rb_write_error2(text: Bytes) -> () = ".__rb_write_error";

    rb_dir_getwd() = "Dir.pwd";
    rb_file_absolute_path(path, base) = "File.absolute_path";
    rb_file_dirname(path) = "File.dirname";
    rb_file_expand_path(path, base) = "File.expand_path";
    rb_file_s_absolute_path(arguments: Args) = "File.absolute_path";
    rb_file_s_expand_path(arguments: Args) = "File.expand_path";
    rb_file_size(file) -> i64;
    rb_get_path | rb_get_path_no_checksafe(path) = "File.path";
    rb_str_encode_ospath(path) = "#itself";
}
