//! `ljust`, `rjust` and `center`.

use super::TextOfString;
use boule_text::characters::{Text, spelled};
use boule_vm::Builtin::ArgumentError;
use boule_vm::{Result, Str, Vm, method};

/// Pads to `width` characters; `share` says how many of the missing ones go on the left.
fn pad(vm: &Vm, string: Str, width: i64, filler: Option<Str>, share: fn(usize) -> usize) -> Result<Str> {
    let encoding = filler.map_or(Ok(string.encoding()), |filler| string.joint_encoding(vm, filler))?;
    let space = spelled(b" ", encoding);
    let text = filler.map_or(Text::unchecked(&space, encoding), |filler| Text::of(vm, filler));
    if text.is_empty() {
        return Err(vm.error(ArgumentError, "zero width padding"));
    }
    let missing = (width.max(0) as usize).saturating_sub(Text::of(vm, string).len());
    if missing == 0 {
        return Ok(string.duplicate(vm));
    }
    let (left, period) = (share(missing), text.len());
    let byte_len = |count: usize| {
        (count / period).saturating_mul(text.bytes.len()).saturating_add(text.advance(0, count % period).unwrap_or(0))
    };
    let (left, right) = (byte_len(left), byte_len(missing - left));
    let len = left.saturating_add(right).saturating_add(string.len());
    if len > i64::MAX as usize {
        return Err(vm.error(ArgumentError, "argument too big"));
    }
    let padded = Str::with_capacity(vm, len, encoding)?;
    padded.resize(vm, len)?;
    let (before, rest) = padded.bytes_mut(vm)?.split_at_mut(left);
    let (middle, after) = rest.split_at_mut(string.len());
    middle.copy_from_slice(string.bytes(vm));
    for side in [before, after] {
        side.iter_mut().zip(text.bytes.iter().cycle()).for_each(|(byte, &fill)| *byte = fill);
    }
    Ok(padded)
}

#[method(String, "ljust", borrows(strings, receiver))]
fn ljust(vm: &Vm, string: Str, width: i64, filler: Option<Str>) -> Result<Str> {
    pad(vm, string, width, filler, |_| 0)
}

#[method(String, "rjust", borrows(strings, receiver))]
fn rjust(vm: &Vm, string: Str, width: i64, filler: Option<Str>) -> Result<Str> {
    pad(vm, string, width, filler, |missing| missing)
}

#[method(String, "center", borrows(strings, receiver))]
fn center(vm: &Vm, string: Str, width: i64, filler: Option<Str>) -> Result<Str> {
    pad(vm, string, width, filler, |missing| missing / 2)
}
