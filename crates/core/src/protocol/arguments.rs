//! Arguments that must fit one of C's types.

use boule_vm::Builtin::{ArgumentError, RangeError};
use boule_vm::{FALSE, FromValue, NIL, Result, Str, TRUE, Value, Vm};
use std::ffi::CString;

/// Converts to a C `int`.
pub fn to_int(vm: &mut Vm, value: Value) -> Result<i32> {
    let number: i64 = vm.convert(value)?;
    let side = if number < 0 { "small" } else { "big" };
    number.try_into().map_err(|_| vm.error(RangeError, format!("integer {number} too {side} to convert to 'int'")))
}

/// An argument that must fit C's `int`.
#[derive(Clone, Copy)]
pub struct Int(pub i32);

impl FromValue for Int {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        to_int(vm, value).map(Self)
    }
}

pub fn c_string(vm: &Vm, string: Str) -> Result<CString> {
    CString::new(string.bytes(vm)).map_err(|_| vm.error(ArgumentError, "string contains null byte"))
}

/// C's `unsigned int`, which a negative number wraps into.
pub fn unsigned_int(vm: &mut Vm, value: Value) -> Result<u32> {
    match vm.convert::<i64>(value)? {
        number @ -0x8000_0000..=0xffff_ffff => Ok(number as u32),
        number => {
            let size = if number < 0 { "small" } else { "big" };
            Err(vm.error(RangeError, format!("integer {number} too {size} to convert to 'unsigned int'")))
        }
    }
}

/// An option that is true, false or nil, and nothing else.
pub fn strict_flag(vm: &mut Vm, value: Value, name: &str) -> Result<bool> {
    if [TRUE, FALSE, NIL].contains(&value) {
        return Ok(value.is_truthy());
    }
    let shown = vm.inspect_text(value)?;
    Err(vm.error(ArgumentError, format!("expected true or false as {name}: {shown}")))
}
