//! StringIO: its state, and the methods that neither read nor write.

mod read;
mod write;

use boule_core::strings::encoding;
use boule_vm::Builtin::IOError;
use boule_vm::{
    Class, Encoding, FromValue, Gc, Nilable, Result, Str, Trace, Unwind, Value, Vm, class, known_class, method, record,
};

library!("stringio.so");
class!(StringIO < Object, allocator = allocate);

/// What a StringIO shares with its copies.
#[derive(Default, Trace)]
struct Buffer {
    string: Option<Str>,
    /// Without one, it follows the String's.
    encoding: Option<Encoding>,
    /// It may be past the end.
    position: usize,
    line_number: i64,
    appends: bool,
    readable: bool,
    writable: bool,
}
record!(mut Buffer as "StringIO buffer");

#[derive(Clone, Copy, Default, Trace)]
struct Stream {
    buffer: Option<Gc<Buffer>>,
    is_read_closed: bool,
    is_write_closed: bool,
}
record!(mut Stream as "StringIO");

fn allocate(vm: &Vm, class: Class) -> Value {
    Gc::new(vm, class, Stream::default()).into()
}

/// An initialised StringIO that is not frozen. Even reading changes one.
#[derive(Clone, Copy)]
struct Io {
    stream: Gc<Stream>,
    buffer: Gc<Buffer>,
}

impl FromValue for Io {
    #[inline]
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        let stream: Gc<Stream> = vm.convert(value)?;
        vm.check_frozen(value)?;
        Ok(Self { stream, buffer: stream.view(vm).buffer.ok_or_else(|| vm.error(IOError, "not initialized"))? })
    }
}

impl Io {
    fn value(self) -> Value {
        self.stream.into()
    }

    fn can_read(self, vm: &Vm) -> bool {
        self.buffer.view(vm).readable && !self.stream.view(vm).is_read_closed
    }

    fn can_write(self, vm: &Vm) -> bool {
        self.buffer.view(vm).writable && !self.stream.view(vm).is_write_closed
    }

    fn encoding(self, vm: &Vm) -> Encoding {
        self.buffer.view(vm).encoding.or(self.buffer.view(vm).string.map(Str::encoding)).unwrap_or(Encoding::BINARY)
    }

    fn len(self, vm: &Vm) -> usize {
        self.buffer.view(vm).string.map_or(0, Str::len)
    }

    fn seek(self, vm: &Vm, position: usize) {
        self.buffer.edit(vm).position = position;
    }

    /// The String, to be changed.
    fn modifiable(self, vm: &mut Vm) -> Result<Option<Str>> {
        let Some(string) = self.buffer.view(vm).string else { return Ok(None) };
        if string.value().is_frozen() {
            return Err(vm.error(IOError, "not modifiable string"));
        }
        vm.check_frozen(string.into()).map(|()| Some(string))
    }
}

fn invalid_argument(vm: &Vm, detail: &str) -> Unwind {
    vm.error(known_class!(Errno::EINVAL), format!("Invalid argument{detail}"))
}

#[method(StringIO, "__attach")]
fn attach(vm: &Vm, stream: Gc<Stream>, string: Nilable<Str>, readable: bool, writable: bool, appends: bool) {
    let buffer = stream.view(vm).buffer.unwrap_or_else(|| Gc::internal(vm, Buffer::default()));
    *buffer.edit(vm) = Buffer { string: string.0, readable, writable, appends, ..Buffer::default() };
    *stream.edit(vm) = Stream { buffer: Some(buffer), ..Stream::default() };
}

#[method(StringIO, "__share")]
fn share(vm: &Vm, stream: Gc<Stream>, original: Io) {
    *stream.edit(vm) = *original.stream.view(vm);
}

#[method(StringIO, "__revive")]
fn revive(vm: &Vm, io: Io) {
    *io.stream.edit(vm) = Stream { buffer: Some(io.buffer), ..Stream::default() };
}

#[method(StringIO, "string")]
fn string(vm: &Vm, io: Io) -> Option<Str> {
    io.buffer.view(vm).string
}

#[method(StringIO, "string=")]
fn set_string(vm: &Vm, io: Io, string: Nilable<Str>) -> Option<Str> {
    let writable = string.0.is_some_and(|string| !string.value().is_frozen());
    let (encoding, appends, readable) = (io.buffer.view(vm).encoding, io.buffer.view(vm).appends, string.0.is_some());
    *io.buffer.edit(vm) = Buffer { string: string.0, encoding, appends, readable, writable, ..Buffer::default() };
    string.0
}

#[method(StringIO, "pos", "tell")]
fn position(vm: &Vm, io: Io) -> usize {
    io.buffer.view(vm).position
}

#[method(StringIO, "pos=")]
fn set_position(vm: &Vm, io: Io, position: i64) -> Result<i64> {
    io.seek(vm, position.try_into().map_err(|_| invalid_argument(vm, ""))?);
    Ok(position)
}

#[method(StringIO, "seek")]
fn seek(vm: &Vm, io: Io, offset: i64, whence: Option<Nilable<i64>>) -> Result<i32> {
    if is_closed(vm, io) {
        return Err(vm.error(IOError, "closed stream"));
    }
    let origin = match whence.and_then(|whence| whence.0).unwrap_or(0) {
        0 => 0,
        1 => io.buffer.view(vm).position,
        2 => io.len(vm),
        _ => return Err(invalid_argument(vm, " - Invalid whence")),
    };
    set_position(vm, io, offset.checked_add(origin as i64).unwrap_or(-1)).map(|_| 0)
}

#[method(StringIO, "rewind")]
fn rewind(vm: &Vm, io: Io) -> i32 {
    io.seek(vm, 0);
    io.buffer.edit(vm).line_number = 0;
    0
}

#[method(StringIO, "lineno")]
fn line_number(vm: &Vm, io: Io) -> i64 {
    io.buffer.view(vm).line_number
}

#[method(StringIO, "lineno=")]
fn set_line_number(vm: &Vm, io: Io, number: i64) -> i64 {
    io.buffer.edit(vm).line_number = number;
    number
}

#[method(StringIO, "size", "length")]
fn size(vm: &Vm, io: Io) -> usize {
    io.len(vm)
}

#[method(StringIO, "close")]
fn close(vm: &Vm, io: Io) {
    *io.stream.edit(vm) = Stream { is_read_closed: true, is_write_closed: true, ..*io.stream.view(vm) };
}

#[method(StringIO, "close_read")]
fn close_read(vm: &Vm, io: Io) -> Result<()> {
    io.stream.edit(vm).is_read_closed = true;
    if io.buffer.view(vm).readable { Ok(()) } else { Err(vm.error(IOError, "closing non-duplex IO for reading")) }
}

#[method(StringIO, "close_write")]
fn close_write(vm: &Vm, io: Io) -> Result<()> {
    io.stream.edit(vm).is_write_closed = true;
    if io.buffer.view(vm).writable { Ok(()) } else { Err(vm.error(IOError, "closing non-duplex IO for writing")) }
}

#[method(StringIO, "closed?")]
fn is_closed(vm: &Vm, io: Io) -> bool {
    !io.can_read(vm) && !io.can_write(vm)
}

#[method(StringIO, "closed_read?")]
fn is_read_closed(vm: &Vm, io: Io) -> bool {
    !io.can_read(vm)
}

#[method(StringIO, "closed_write?")]
fn is_write_closed(vm: &Vm, io: Io) -> bool {
    !io.can_write(vm)
}

#[method(StringIO, "external_encoding")]
fn external_encoding(vm: &Vm, io: Io) -> Option<Value> {
    (io.buffer.view(vm).encoding.is_some() || io.buffer.view(vm).string.is_some())
        .then(|| encoding::object(vm, io.encoding(vm)))
}

/// Changes how the bytes are read, and if asked, the label of a String that may be written.
#[method(StringIO, "__set_encoding")]
fn set_encoding(vm: &mut Vm, io: Io, name: Value, relabels: bool) -> Result<()> {
    let encoding = encoding::from_value(vm, name)?;
    io.buffer.edit(vm).encoding = Some(encoding);
    let is_free = |string: &Str| relabels && io.can_write(vm) && !string.value().is_frozen() && !string.is_chilled();
    io.buffer.view(vm).string.filter(is_free).inspect(|string| string.set_encoding(encoding));
    Ok(())
}
