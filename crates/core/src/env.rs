//! ENV's primitives. `env.rb` builds the rest of its Hash-like interface on them.

use crate::encoding::external;
use crate::errno::os_error;
use crate::string::frozen;
use boule_vm::Builtin::{self, ArgumentError};
use boule_vm::{Nilable, Result, Str, Value, Vm, method, setup};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

setup!(|vm| {
    let object = vm.class(Builtin::Object);
    vm.define_constant(object, "ENV", vm.new_instance(object));
    Ok(())
});

fn checked_text<'a>(vm: &'a Vm, string: Str, what: &str) -> Result<&'a OsStr> {
    if string.bytes(vm).contains(&0) {
        return Err(vm.error(ArgumentError, format!("bad environment variable {what}: contains null byte")));
    }
    Ok(OsStr::from_bytes(string.bytes(vm)))
}

fn to_ruby(vm: &Vm, text: &OsStr) -> Str {
    frozen(external(vm, text.as_bytes()))
}

#[method(Kernel, "__getenv")]
fn get(vm: &Vm, _: Value, name: Str) -> Result<Option<Str>> {
    Ok(std::env::var_os(checked_text(vm, name, "name")?).map(|value| to_ruby(vm, &value)))
}

#[method(Kernel, "__setenv")]
fn set(vm: &Vm, _: Value, name: Str, value: Nilable<Str>) -> Result<()> {
    let is_legal = !name.is_empty() && !name.bytes(vm).contains(&b'=');
    match (checked_text(vm, name, "name")?, value.0.map(|value| checked_text(vm, value, "value")).transpose()?) {
        // SAFETY: the environment is only read and written under the VM's lock.
        (name, Some(value)) if is_legal => unsafe { std::env::set_var(name, value) },
        // SAFETY: as above.
        (name, None) if is_legal => unsafe { std::env::remove_var(name) },
        (name, Some(_)) => {
            let error = std::io::Error::from_raw_os_error(libc::EINVAL);
            return Err(os_error(vm, &error, &format!(" - setenv({})", name.display())));
        }
        (_, None) => {}
    }
    Ok(())
}

#[method(Kernel, "__environment")]
fn pairs(vm: &Vm, _: Value) -> Vec<[Str; 2]> {
    std::env::vars_os().map(|(name, value)| [to_ruby(vm, &name), to_ruby(vm, &value)]).collect()
}

/// Implicit conversion, for core Ruby code.
#[method(String, "__convert", singleton)]
fn convert(_: &Vm, _: Value, string: Str) -> Str {
    string
}
