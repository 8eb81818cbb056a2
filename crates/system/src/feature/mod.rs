//! What can be required: where each feature is, and whether it is loaded, being loaded, or put off until it is needed.

pub mod advice;
mod autoload;
pub mod extension;
pub mod gems;
pub mod in_progress;
pub mod library;
pub mod search;
pub mod sources;
pub mod stdlib;

use boule_vm::{Builtin, Result, Str, Value, Vm, sym};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

pub fn to_path(vm: &mut Vm, value: Value) -> Result<PathBuf> {
    let converted = if value.as_string().is_some() { None } else { vm.try_send(value, sym!("to_path"), &[])? };
    let path: Str = vm.convert(converted.unwrap_or(value))?;
    if path.bytes(vm).contains(&0) {
        return Err(vm.error(Builtin::ArgumentError, "path name contains null byte"));
    }
    Ok(OsStr::from_bytes(path.bytes(vm)).into())
}

/// `require`, as Ruby code would call it: RubyGems or the program may have redefined it.
pub fn require(vm: &mut Vm, name: &str) -> Result<bool> {
    Ok(vm.send(vm.main(), sym!("require"), &[vm.value(name)])?.is_truthy())
}

/// What has been loaded, and from where, is the main Ractor's business.
pub(crate) fn in_main_ractor(vm: &mut Vm, receiver: Value, name: boule_vm::Symbol, argument: Value) -> Result<Value> {
    vm.send(vm.class(boule_vm::known_class!(Ractor)).into(), sym!("__in_main"), &[receiver, name.into(), argument])
}
