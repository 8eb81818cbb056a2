//! `IO::Buffer`: who owns its bytes, and for how long. `buffer.rb` has the operations that are made of others.

mod access;
pub mod foreign;
mod memory;
mod transfer;

use super::{Io, with_file};
use crate::errno::os_error;
use boule_core::strings::string::frozen;
use boule_vm::Builtin::{ArgumentError, LocalJumpError, TypeError};
use boule_vm::{
    Block, Class, Encoding, FromValue, Gc, Result, Str, Trace, Unwind, Value, Vm, class, known_class, method, record,
    setup, state,
};
use memory::{Memory, page_size};
use std::os::fd::AsRawFd;

class!(IO::Buffer < Object, allocator = allocate);
class!(IO::Buffer::AccessError < RuntimeError);
class!(IO::Buffer::AllocationError < RuntimeError);
class!(IO::Buffer::InvalidatedError < RuntimeError);
class!(IO::Buffer::LockedError < RuntimeError);
class!(IO::Buffer::MaskError < ArgumentError);

const EXTERNAL: usize = 1;
const INTERNAL: usize = 2;
const MAPPED: usize = 4;
const SHARED: usize = 8;
const FILE: usize = 16;
const LOCKED: usize = 32;
const PRIVATE: usize = 64;
const READONLY: usize = 128;
const DEFAULT_SIZE: usize = 1 << 16;

setup!(|vm| {
    let (little, big) = (4, 8);
    #[rustfmt::skip]
    let numbers = [
        ("EXTERNAL", EXTERNAL), ("INTERNAL", INTERNAL), ("MAPPED", MAPPED), ("SHARED", SHARED), ("LOCKED", LOCKED),
        ("PRIVATE", PRIVATE), ("READONLY", READONLY), ("DEFAULT_SIZE", DEFAULT_SIZE), ("PAGE_SIZE", page_size()),
        ("LITTLE_ENDIAN", little), ("BIG_ENDIAN", big), ("NETWORK_ENDIAN", big),
        ("HOST_ENDIAN", if cfg!(target_endian = "little") { little } else { big }),
    ];
    numbers
        .iter()
        .for_each(|&(name, number)| vm.define_constant(vm.class(known_class!(IO::Buffer)), name, vm.value(number)));
    Ok(())
});

/// Its bytes are its own `memory`, or `size` bytes from `start` in a String or in an owning buffer.
#[derive(Default, Trace)]
struct State {
    #[plain]
    memory: Option<Memory>,
    string: Option<Str>,
    owner: Option<Buffer>,
    start: usize,
    size: usize,
    flags: usize,
}
record!(mut State as "IO::Buffer");

type Buffer = Gc<State>;

fn allocate(vm: &Vm, class: Class) -> Value {
    Gc::new(vm, class, State::default()).into()
}

fn failure(vm: &Vm, class: &str, message: &str) -> Unwind {
    vm.error(vm.class_named(&format!("IO::Buffer::{class}")), message)
}

/// An Integer that is not negative. `what` names it in the error.
fn natural(vm: &mut Vm, value: Value, what: &str) -> Result<usize> {
    if !value.is_integer() {
        return Err(vm.error(TypeError, "not an Integer"));
    }
    // No buffer is that large, and two such numbers can still be added.
    let is_huge = value
        .as_big_integer()
        .and_then(|number| u64::try_from(number).ok())
        .is_some_and(|number| number > i64::MAX as u64);
    let number = if is_huge { i64::MAX } else { vm.convert(value)? };
    number.try_into().map_err(|_| vm.error(ArgumentError, format!("{what} can't be negative!")))
}

struct Size(usize);

impl FromValue for Size {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        natural(vm, value, "Size").map(Self)
    }
}

impl State {
    fn owning(vm: &Vm, size: usize, flags: Option<usize>) -> Result<Self> {
        let flags = flags.unwrap_or(if size >= page_size() { MAPPED } else { INTERNAL });
        let memory = match flags {
            _ if size == 0 => return Ok(Self::default()),
            _ if flags & INTERNAL != 0 => Memory::on_heap(size),
            _ if flags & MAPPED != 0 => Memory::map(None, size, flags & SHARED != 0, true).ok(),
            _ => None,
        };
        let memory = memory.ok_or_else(|| failure(vm, "AllocationError", "Could not allocate buffer!"))?;
        Ok(Self { memory: Some(memory), size, flags, ..Self::default() })
    }

    fn over(string: Str) -> Self {
        let flags = EXTERNAL | if string.value().is_frozen() { READONLY } else { 0 };
        Self { string: Some(string), size: string.len(), flags, ..Self::default() }
    }

    fn is_null(&self) -> bool {
        self.memory.is_none() && self.string.is_none() && self.owner.is_none()
    }

    /// `None` if what it is a part of has gone or shrunk.
    fn valid_bytes<'a>(&'a self, vm: &'a Vm) -> Option<&'a [u8]> {
        let whole = match (&self.string, &self.owner) {
            (Some(string), _) => string.bytes(vm),
            (_, Some(owner)) => owner.view(vm).memory.as_ref()?.bytes(),
            _ => self.memory.as_ref().map(Memory::bytes).unwrap_or_default(),
        };
        whole.get(self.start..self.start + self.size)
    }

    fn bytes<'a>(&'a self, vm: &'a Vm) -> Result<&'a [u8]> {
        self.valid_bytes(vm).ok_or_else(|| failure(vm, "InvalidatedError", "Buffer has been invalidated!"))
    }

    fn check_unlocked(&self, vm: &Vm, message: &str) -> Result<()> {
        if self.flags & LOCKED == 0 { Ok(()) } else { Err(failure(vm, "LockedError", message)) }
    }
}

fn bytes_mut(vm: &Vm, buffer: Buffer) -> Result<&mut [u8]> {
    let holder = buffer.view(vm).owner.unwrap_or(buffer);
    if (buffer.view(vm).flags | holder.view(vm).flags) & READONLY != 0
        || buffer.view(vm).string.is_some_and(|string| string.value().is_frozen())
    {
        return Err(failure(vm, "AccessError", "Buffer is not writable!"));
    }
    buffer.view(vm).bytes(vm)?;
    let whole = match buffer.view(vm).string {
        Some(string) => string.bytes_mut(vm)?,
        None => holder.edit(vm).memory.as_mut().map(Memory::bytes_mut).unwrap_or_default(),
    };
    Ok(&mut whole[buffer.view(vm).start..buffer.view(vm).start + buffer.view(vm).size])
}

fn lend_as<T>(vm: &mut Vm, class: Class, state: State, body: impl FnOnce(&mut Vm, Value) -> Result<T>) -> Result<T> {
    let buffer = Gc::new(vm, class, state);
    let result = body(vm, buffer.into());
    *buffer.edit(vm) = State::default();
    result
}

/// Runs `body` with a buffer whose bytes are the String's from `start` on.
pub(super) fn lend<T>(
    vm: &mut Vm,
    string: Str,
    start: usize,
    body: impl FnOnce(&mut Vm, Value) -> Result<T>,
) -> Result<T> {
    let state = State { start, size: string.len() - start, ..State::over(string) };
    lend_as(vm, vm.class(known_class!(IO::Buffer)), state, body)
}

#[derive(Default, Trace)]
struct HasWarned(bool);
record!(mut HasWarned as "buffer warning");
state!(HasWarned, Process);

fn warn_once(vm: &mut Vm) -> Result<()> {
    if std::mem::replace(&mut vm.state::<HasWarned>().edit(vm).0, true) {
        return Ok(());
    }
    let text = "IO::Buffer is experimental and both the Ruby and C interface may change in the future!";
    vm.warn_of(boule_vm::warning::Category::Experimental, text)
}

#[method(IO::Buffer, "initialize", private, returns_self)]
fn initialize(vm: &mut Vm, buffer: Buffer, size: Option<Size>, flags: Option<Value>) -> Result<()> {
    warn_once(vm)?;
    let flags = flags.map(|flags| natural(vm, flags, "Flags")).transpose()?;
    *buffer.edit(vm) = State::owning(vm, size.map_or(DEFAULT_SIZE, |size| size.0), flags)?;
    Ok(())
}

#[method(IO::Buffer, "initialize_copy", private)]
fn initialize_copy(vm: &Vm, buffer: Buffer, original: Buffer) -> Result<Buffer> {
    let mut copy = State::owning(vm, original.view(vm).size, None)?;
    copy.memory.as_mut().map(Memory::bytes_mut).unwrap_or_default().copy_from_slice(original.view(vm).bytes(vm)?);
    *buffer.edit(vm) = copy;
    Ok(buffer)
}

#[method(IO::Buffer, "for", singleton)]
fn for_string(vm: &mut Vm, class: Class, string: Str, block: Block) -> Result<Value> {
    warn_once(vm)?;
    if block.is_given() {
        let locks = !string.value().is_frozen();
        if locks {
            vm.prepare_change(string.into())?;
            string.set_locked(true);
        }
        let result = lend_as(vm, class, State::over(string), |vm, buffer| vm.call_block(block, &[buffer]));
        if locks {
            string.set_locked(false);
        }
        return result;
    }
    Ok(Gc::new(vm, class, State::over(frozen(string.duplicate(vm)))).into())
}

#[method(IO::Buffer, "string", singleton)]
fn new_string(vm: &mut Vm, class: Class, size: i64, block: Block) -> Result<Str> {
    let string = Str::from_bytes(vm, b"", Encoding::BINARY);
    string
        .resize(vm, size.try_into().map_err(|_| vm.error(ArgumentError, "negative string size (or size too big)"))?)?;
    if !block.is_given() {
        return Err(vm.error(LocalJumpError, "no block given"));
    }
    for_string(vm, class, string, block).map(|_| string)
}

#[method(IO::Buffer, "map", singleton)]
fn map(
    vm: &mut Vm,
    class: Class,
    io: Io,
    size: Option<Value>,
    offset: Option<i64>,
    flags: Option<Value>,
) -> Result<Buffer> {
    warn_once(vm)?;
    let size = size.and_then(Value::non_nil).map(|size| natural(vm, size, "Size")).transpose()?;
    let flags = flags.map_or(Ok(0), |flags| natural(vm, flags, "Flags"))?;
    let (whole, offset) =
        (with_file(vm, io, "rb_file_size", |file| file.metadata())?.len() as usize, offset.unwrap_or(0));
    let problem = match size {
        _ if whole == 0 => Some("Invalid negative or zero file size!"),
        Some(0) => Some("Size can't be zero!"),
        Some(size) if size > whole => Some("Size can't be larger than file size!"),
        _ if offset < 0 => Some("Offset can't be negative!"),
        _ => (offset as usize > whole - size.unwrap_or(0)).then_some("Offset too large!"),
    };
    problem.map_or(Ok(()), |problem| Err(vm.error(ArgumentError, problem)))?;
    let (size, is_shared) = (size.unwrap_or(whole - offset as usize), flags & PRIVATE == 0);
    let memory =
        Memory::map(Some((io.view(vm).open_file(vm)?.as_raw_fd(), offset)), size, is_shared, flags & READONLY == 0);
    let memory = memory.map_err(|error| os_error(vm, &error, " - io_buffer_map_file:mmap"))?;
    let flags = flags & READONLY | MAPPED | FILE | if is_shared { EXTERNAL | SHARED } else { PRIVATE };
    Ok(Gc::new(vm, class, State { memory: Some(memory), size, flags, ..State::default() }))
}

#[method(IO::Buffer, "free")]
fn free(vm: &Vm, buffer: Buffer) -> Result<Buffer> {
    buffer.view(vm).check_unlocked(vm, "Buffer is locked!")?;
    *buffer.edit(vm) = State::default();
    Ok(buffer)
}

#[method(IO::Buffer, "transfer")]
fn transfer(vm: &Vm, buffer: Buffer) -> Result<Buffer> {
    buffer.view(vm).check_unlocked(vm, "Cannot transfer ownership of locked buffer!")?;
    Ok(Gc::new(vm, vm.real_class_of(buffer.into()), std::mem::take(buffer.edit(vm))))
}

#[method(IO::Buffer, "resize")]
fn resize(vm: &Vm, buffer: Buffer, Size(size): Size) -> Result<Buffer> {
    buffer.view(vm).check_unlocked(vm, "Cannot resize locked buffer!")?;
    if buffer.view(vm).flags & EXTERNAL != 0 {
        return Err(failure(vm, "AccessError", "Cannot resize external buffer!"));
    }
    let mut resized = State::owning(vm, size, buffer.view(vm).memory.as_ref().map(|_| buffer.view(vm).flags))?;
    let (old, new) = (buffer.view(vm).bytes(vm)?, resized.memory.as_mut().map(Memory::bytes_mut).unwrap_or_default());
    let kept = size.min(old.len());
    new[..kept].copy_from_slice(&old[..kept]);
    *buffer.edit(vm) = resized;
    Ok(buffer)
}

#[method(IO::Buffer, "locked")]
fn locked(vm: &mut Vm, buffer: Buffer, block: Block) -> Result<Value> {
    buffer.view(vm).check_unlocked(vm, "Buffer already locked!")?;
    buffer.edit(vm).flags |= LOCKED;
    let result = vm.call_block(block, &[buffer.into()]);
    buffer.edit(vm).flags &= !LOCKED;
    result
}

macro_rules! questions {
    ($($function:ident $name:literal: |$vm:pat_param, $buffer:ident| $answer:expr;)*) => {$(
        #[method(IO::Buffer, $name)]
        fn $function(vm: &Vm, buffer: Buffer) -> bool {
            let ($vm, $buffer) = (vm, buffer.view(vm));
            $answer
        }
    )*};
}

questions! {
    is_null "null?": |_, buffer| buffer.is_null();
    is_empty "empty?": |_, buffer| buffer.size == 0;
    is_valid "valid?": |vm, buffer| buffer.valid_bytes(vm).is_some();
    is_external "external?": |_, buffer| buffer.flags & EXTERNAL != 0;
    is_internal "internal?": |_, buffer| buffer.flags & INTERNAL != 0;
    is_mapped "mapped?": |_, buffer| buffer.flags & MAPPED != 0;
    is_shared "shared?": |_, buffer| buffer.flags & SHARED != 0;
    is_locked "locked?": |_, buffer| buffer.flags & LOCKED != 0;
    is_private "private?": |_, buffer| buffer.flags & PRIVATE != 0;
    is_readonly "readonly?": |_, buffer| buffer.flags & READONLY != 0;
}

#[method(IO::Buffer, "size")]
fn size(vm: &Vm, buffer: Buffer) -> usize {
    buffer.view(vm).size
}

#[method(IO::Buffer, "to_s")]
fn to_s(vm: &Vm, buffer: Buffer) -> String {
    let (bytes, has) = (buffer.view(vm).valid_bytes(vm), |flag| buffer.view(vm).flags & flag != 0);
    #[rustfmt::skip]
    let marks = [
        (" NULL", buffer.view(vm).is_null()), (" EXTERNAL", has(EXTERNAL)), (" INTERNAL", has(INTERNAL)),
        (" MAPPED", has(MAPPED)),
        (" FILE", has(FILE)), (" SHARED", has(SHARED)), (" LOCKED", has(LOCKED)), (" READONLY", has(READONLY)),
        (" PRIVATE", has(PRIVATE)), (" SLICE", buffer.view(vm).string.is_some() || buffer.view(vm).owner.is_some()),
        (" INVALID", bytes.is_none()),
    ];
    let marks: String = marks.iter().filter(|mark| mark.1).map(|mark| mark.0).collect();
    let address = bytes.filter(|_| !buffer.view(vm).is_null()).map_or(0, |bytes| bytes.as_ptr() as usize);
    format!("#<{} {address:#018x}+{}{marks}>", vm.class_name_of(buffer.into()), buffer.view(vm).size)
}
