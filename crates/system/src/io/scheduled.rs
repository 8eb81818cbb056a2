//! Reads and writes that a fiber's scheduler makes.

use super::transfer::{Moved, call_hook, still_open, unless_transient};
use super::{Io, buffer};
use boule_vm::{Result, Str, Symbol, Value, Vm};
use std::io;

/// What one call of a scheduler's `io_read` or `io_write` does with the bytes from `start` on.
pub(super) fn transfer_by_hook(
    vm: &mut Vm,
    io: Io,
    (scheduler, hook): (Value, Symbol),
    bytes: Str,
    start: usize,
) -> Result<Moved> {
    still_open(vm, io)?;
    let call = |vm: &mut Vm, buffer| call_hook(vm, io, scheduler, hook, &[io.into(), buffer, 0.into(), 0.into()]);
    let count = buffer::lend(vm, bytes, start, call)?;
    Ok(unless_transient(hook_result(vm, count, bytes.len() - start)?))
}

/// A hook gives a count, or minus an error number.
pub(super) fn hook_result(vm: &mut Vm, answer: Value, most: usize) -> Result<io::Result<usize>> {
    let count: i64 = vm.convert(answer)?;
    let failure = |_| io::Error::from_raw_os_error(count.saturating_neg() as i32);
    Ok(usize::try_from(count).map(|count| count.min(most)).map_err(failure))
}
