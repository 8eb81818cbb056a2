//! Making streams, and the modes that they are made with.

use super::stream::{Stream, flush};
use super::{Io, to_io, try_to_io, with_file};
use crate::errno::{checked, os_error};
use crate::file::FilePath;
use crate::format::to_int;
use boule_vm::Builtin::{ArgumentError, RuntimeError};
use boule_vm::{Class, Encoding, Gc, Keywords, NIL, Nilable, Result, Str, Value, Vm, method, sym};
use libc::{O_ACCMODE, O_APPEND, O_CREAT, O_EXCL, O_RDONLY, O_RDWR, O_TRUNC, O_WRONLY};
use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd, OwnedFd};

type Encodings = (Option<Encoding>, Option<Encoding>);

#[derive(Default)]
struct Mode {
    flags: Option<i32>,
    binary: bool,
    /// A byte order mark at the start is to be skipped.
    allows_mark: bool,
    encodings: Encodings,
}

fn allows_mark(names: &str) -> bool {
    names.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("bom|"))
}

fn parse_encodings(vm: &mut Vm, names: &str) -> Result<Encodings> {
    let names = if allows_mark(names) { &names[4..] } else { names };
    let mut find = |name: &str| {
        let encoding = crate::encoding::named(vm, name);
        if encoding.is_none() && name != "-" {
            vm.warn(format!("Unsupported encoding {name} ignored"))?;
        }
        Ok(encoding)
    };
    let (external, internal) = names.split_once(':').unwrap_or((names, "-"));
    Ok((find(external)?, find(internal)?))
}

/// The external and internal encodings that nil, an Encoding or `"external:internal"` gives.
pub(super) fn encodings(vm: &mut Vm, value: Value) -> Result<Encodings> {
    match vm.try_to_string(value)? {
        Some(names) => {
            let names = names.text(vm).into_owned();
            parse_encodings(vm, &names)
        }
        None => Ok((value.non_nil().map(|value| crate::encoding::from_value(vm, value)).transpose()?, None)),
    }
}

impl Mode {
    fn from_letters(vm: &mut Vm, text: &str) -> Result<Self> {
        let (letters, names) = text.split_once(':').unwrap_or((text, "-"));
        let flags = match letters.as_bytes() {
            [] => None,
            [_, rest @ ..] if rest.iter().any(|letter| !b"+btx".contains(letter)) => None,
            _ if letters.contains('b') && letters.contains('t') => None,
            [b'w', ..] => Some(O_WRONLY | O_CREAT | O_TRUNC | if letters.contains('x') { O_EXCL } else { 0 }),
            _ if letters.contains('x') => None,
            [b'r', ..] => Some(O_RDONLY),
            [b'a', ..] => Some(O_WRONLY | O_CREAT | O_APPEND),
            _ => None,
        };
        let flags = flags.ok_or_else(|| vm.error(ArgumentError, format!("invalid access mode {text}")))?;
        let flags = if letters.contains('+') { flags & !O_ACCMODE | O_RDWR } else { flags };
        Ok(Self {
            flags: Some(flags),
            binary: letters.contains('b'),
            allows_mark: allows_mark(names),
            encodings: parse_encodings(vm, names)?,
        })
    }

    fn new(vm: &mut Vm, mode: Option<Value>, keywords: Keywords<'_>) -> Result<Self> {
        let names = [
            sym!("mode"),
            sym!("flags"),
            sym!("binmode"),
            sym!("encoding"),
            sym!("external_encoding"),
            sym!("internal_encoding"),
        ];
        let [named, flags, binary, both, external, internal] = names.map(|name| keywords.get(vm, name).unwrap_or(NIL));
        let mut mode = match (mode.and_then(Value::non_nil), named.non_nil()) {
            (Some(_), Some(_)) => return Err(vm.error(ArgumentError, "mode specified twice")),
            (None, None) => Self::default(),
            (Some(mode), _) | (_, Some(mode)) if mode.is_integer() => {
                Self { flags: Some(to_int(vm, mode)?), ..Self::default() }
            }
            (Some(mode), _) | (_, Some(mode)) => {
                let text = vm.convert::<Str>(mode)?.text(vm).into_owned();
                Self::from_letters(vm, &text)?
            }
        };
        if !flags.is_nil() {
            mode.flags = Some(mode.flags.unwrap_or(0) | to_int(vm, flags)?);
        }
        mode.binary |= binary.is_truthy();
        if [both, external, internal] != [NIL; 3] {
            if mode.encodings.0.is_some() {
                return Err(vm.error(ArgumentError, "encoding specified twice"));
            }
            mode.allows_mark = both.as_string().is_some_and(|names| allows_mark(&names.text(vm)));
            let both = encodings(vm, both)?;
            mode.encodings = (encodings(vm, external)?.0.or(both.0), encodings(vm, internal)?.0.or(both.1));
        }
        Ok(mode)
    }

    fn apply(&self, vm: &Vm, io: Io, file: File, flags: i32) {
        let stream = io.edit(vm);
        stream.attach(file);
        (stream.readable, stream.writable) = (flags & O_ACCMODE != O_WRONLY, flags & O_ACCMODE != O_RDONLY);
        stream.binmode = self.binary;
        stream.external = self.encodings.0.or(self.binary.then_some(Encoding::BINARY));
        let external = stream.external.unwrap_or(crate::encoding::default_external(vm));
        let internal = self.encodings.1.or(crate::encoding::default_internal(vm));
        stream.internal = internal.filter(|&internal| internal != external && external != Encoding::BINARY);
    }
}

fn open_path(vm: &mut Vm, path: &FilePath, flags: i32, permissions: Option<i64>) -> Result<File> {
    let (name, permissions) = (path.as_c_str(), permissions.unwrap_or(0o666) as u32);
    // SAFETY: the name is a C string, and a new descriptor has no other owner.
    let open = || unsafe {
        checked(libc::open(name.as_ptr(), flags | libc::O_CLOEXEC, permissions)).map(|fd| File::from_raw_fd(fd))
    };
    let mut opened = vm.blocking(open)?;
    if opened.as_ref().is_err_and(|error| error.raw_os_error() == Some(libc::EMFILE)) {
        super::stream::flush_all(vm);
        vm.send(vm.class_named("GC").into(), sym!("start"), &[])?;
        opened = vm.blocking(open)?;
    }
    let mut file = opened.map_err(|error| path.failure(vm, &error, "rb_sysopen"))?;
    if flags & O_APPEND != 0 && flags & O_ACCMODE == O_WRONLY {
        // A pipe or a terminal has no position.
        file.seek(SeekFrom::End(0)).ok();
    }
    Ok(file)
}

/// A stream on a descriptor that is open already.
pub(super) fn adopt(vm: &Vm, class: Class, file: File, writable: bool) -> Io {
    let io = Gc::new(vm, class, Stream::default());
    Mode::default().apply(vm, io, file, if writable { O_WRONLY } else { O_RDONLY });
    io
}

#[method(IO, "initialize", private)]
fn initialize(vm: &mut Vm, io: Io, fd: Value, mode: Option<Value>, keywords: Keywords<'_>) -> Result<Io> {
    let (fd, mode) = (to_int(vm, fd)?, Mode::new(vm, mode, keywords)?);
    let Nilable(path) = vm.convert(keywords.get(vm, sym!("path")).unwrap_or(NIL))?;
    // SAFETY: this only asks about the descriptor.
    let actual = checked(unsafe { libc::fcntl(fd, libc::F_GETFL) }).map_err(|error| os_error(vm, &error, ""))?;
    let flags = mode.flags.unwrap_or(actual);
    if actual & O_ACCMODE != O_RDWR && actual & O_ACCMODE != flags & O_ACCMODE {
        return Err(os_error(vm, &std::io::Error::from_raw_os_error(libc::EINVAL), ""));
    }
    // SAFETY: the descriptor is open. That other IOs may share it is Ruby's rule.
    mode.apply(vm, io, unsafe { File::from_raw_fd(fd) }, flags);
    let stream = io.edit(vm);
    (stream.path, stream.sync) = (path, fd == 2);
    stream.is_borrowed = fd <= 2 || keywords.get(vm, sym!("autoclose")).is_some_and(|autoclose| !autoclose.is_truthy());
    Ok(io)
}

#[method(File, "initialize", private)]
fn initialize_file(
    vm: &mut Vm,
    io: Io,
    path: Value,
    mode: Option<Value>,
    permissions: Option<Value>,
    keywords: Keywords<'_>,
) -> Result<Io> {
    if io.file.is_some() {
        return Err(vm.error(RuntimeError, "reinitializing File"));
    }
    if path.is_integer() {
        return initialize(vm, io, path, mode, keywords);
    }
    let (path, mode) = (vm.convert(path)?, Mode::new(vm, mode, keywords)?);
    let Nilable(permissions) = vm.convert(permissions.or(keywords.get(vm, sym!("perm"))).unwrap_or(NIL))?;
    let flags = mode.flags.unwrap_or(O_RDONLY);
    let file = open_path(vm, &path, flags, permissions)?;
    mode.apply(vm, io, file, flags);
    io.edit(vm).path = Some(path.to_ruby(vm));
    if mode.allows_mark && io.readable {
        super::read::skip_byte_order_mark(vm, io)?;
    }
    Ok(io)
}

#[method(IO, "sysopen", singleton)]
fn sysopen(
    vm: &mut Vm,
    _: Value,
    path: FilePath,
    mode: Option<Value>,
    permissions: Option<Nilable<i64>>,
    keywords: Keywords<'_>,
) -> Result<i32> {
    let flags = Mode::new(vm, mode, keywords)?.flags.unwrap_or(O_RDONLY);
    open_path(vm, &path, flags, permissions.and_then(|permissions| permissions.0)).map(File::into_raw_fd)
}

#[method(IO, "__pipe", singleton)]
fn pipe(vm: &Vm, class: Class) -> Result<[Io; 2]> {
    let (reader, writer) = std::io::pipe().map_err(|error| os_error(vm, &error, ""))?;
    let writer = adopt(vm, class, OwnedFd::from(writer).into(), true);
    writer.edit(vm).sync = true;
    Ok([adopt(vm, class, OwnedFd::from(reader).into(), false), writer])
}

fn copy_settings(vm: &Vm, io: Io, from: Io) {
    let stream = io.edit(vm);
    (stream.readable, stream.writable, stream.sync, stream.binmode) =
        (from.readable, from.writable, from.sync, from.binmode);
    (stream.external, stream.internal, stream.path, stream.lineno) =
        (from.external, from.internal, from.path, from.lineno);
}

#[method(IO, "initialize_copy", private)]
fn initialize_copy(vm: &mut Vm, io: Io, original: Value) -> Result<Io> {
    let original = to_io(vm, original)?;
    if io != original {
        original.edit(vm).rewind_input();
        let file = with_file(vm, original, "rb_io_init_copy", File::try_clone)?;
        io.edit(vm).attach(file);
        copy_settings(vm, io, original);
    }
    Ok(io)
}

#[method(IO, "reopen", mutates)]
fn reopen(vm: &mut Vm, io: Io, target: Value, mode: Option<Value>, keywords: Keywords<'_>) -> Result<Io> {
    let given = if mode.is_none() { try_to_io(vm, target)? } else { None };
    let source = match given {
        Some(source) if source == io => return Ok(io),
        Some(source) => source,
        None => {
            let usual = Str::new(
                vm,
                if !io.writable {
                    "r"
                } else if io.readable {
                    "r+"
                } else {
                    "w"
                },
            );
            let mode = mode.or(keywords.get(vm, sym!("mode")).is_none().then_some(usual.into()));
            initialize_file(vm, Gc::new(vm, vm.class_named("File"), Stream::default()), target, mode, None, keywords)?
        }
    };
    flush(vm, io)?;
    source.edit(vm).rewind_input();
    let fd = io.file.as_ref().map(File::as_raw_fd);
    let file = with_file(vm, source, "io_reopen", |file| match fd {
        // SAFETY: `fd` is this stream's own, and the File that holds it now is let go below without closing it.
        Some(fd) => checked(unsafe { libc::dup2(file.as_raw_fd(), fd) }).map(|fd| unsafe { File::from_raw_fd(fd) }),
        None => file.try_clone(),
    })?;
    let (stream, was_sync) = (io.edit(vm), io.sync);
    stream.file.take().map(File::into_raw_fd);
    stream.consume(stream.buffered().len());
    stream.attach(file);
    copy_settings(vm, io, source);
    if given.is_none() {
        io.edit(vm).sync = was_sync;
        super::close(vm, source)?;
    }
    Ok(io)
}
