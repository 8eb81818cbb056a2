//! What C extensions do to a buffer that Ruby cannot.

use super::memory::{Memory, Source};
use super::{Buffer, INTERNAL, MAPPED, State, bytes_mut, failure};
use boule_vm::{Gc, Result, Value, Vm, known_class};

pub const LOCKED: usize = super::LOCKED;
pub const READONLY: usize = super::READONLY;

fn buffer(vm: &Vm, value: Value) -> Result<Buffer> {
    value.as_record().ok_or_else(|| vm.wrong_type(value, "IO::Buffer"))
}

/// Over some bytes, or new ones if `start` is null.
///
/// # Safety
/// So many are there until the buffer is freed. It owns them if the flags say how they were allocated.
pub unsafe fn new(vm: &Vm, start: *mut u8, size: usize, flags: usize) -> Result<Value> {
    let source = match flags {
        _ if flags & INTERNAL != 0 => Source::Malloc,
        _ if flags & MAPPED != 0 => Source::Mapping,
        _ => Source::Lent,
    };
    let state = if start.is_null() {
        State::owning(vm, size, Some(flags))?
    } else {
        // SAFETY: the caller's promise.
        State { memory: Some(unsafe { Memory::at(start, size, source) }), size, flags, ..State::default() }
    };

    Ok(Gc::new(vm, vm.class(known_class!(IO::Buffer)), state).into())
}

pub fn flags(vm: &Vm, value: Value) -> Result<usize> {
    Ok(buffer(vm, value)?.view(vm).flags)
}

pub fn set_locked(vm: &Vm, value: Value, is_locked: bool) -> Result<Value> {
    if (flags(vm, value)? & LOCKED != 0) == is_locked {
        return Err(failure(
            vm,
            "LockedError",
            if is_locked { "Buffer already locked!" } else { "Buffer is unlocked!" },
        ));
    }
    buffer(vm, value)?.edit(vm).flags ^= LOCKED;
    Ok(value)
}

/// Where its bytes are, and how many. The place is null if it has none.
pub fn bytes(vm: &Vm, value: Value, is_for_writing: bool) -> Result<(*mut u8, usize)> {
    let buffer = buffer(vm, value)?;
    let (start, size) = if is_for_writing {
        bytes_mut(vm, buffer).map(|bytes| (bytes.as_mut_ptr(), bytes.len()))?
    } else {
        buffer.view(vm).bytes(vm).map(|bytes| (bytes.as_ptr().cast_mut(), bytes.len()))?
    };
    Ok((if buffer.view(vm).is_null() { std::ptr::null_mut() } else { start }, size))
}

pub fn is_valid(vm: &Vm, value: Value) -> Result<bool> {
    Ok(buffer(vm, value)?.view(vm).valid_bytes(vm).is_some())
}
