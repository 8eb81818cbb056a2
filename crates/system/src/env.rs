//! ENV's primitives. `env.rb` builds the rest of its Hash-like interface on them.

use crate::errno::os_error;
use boule_core::strings::encoding::{locale, to_internal};
use boule_core::strings::string::frozen;
use boule_vm::Builtin::{self, ArgumentError};
use boule_vm::{Array, Nilable, Result, Str, Value, Vm, method, setup};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

setup!(|vm| {
    let object = vm.class(Builtin::Object);
    let environment = vm.new_instance(object);
    vm.declare_shareable(environment);
    vm.define_constant(object, "ENV", environment);
    Ok(())
});

fn checked_text<'a>(vm: &'a Vm, string: Str, what: &str) -> Result<&'a OsStr> {
    if !string.encoding().is_ascii_compatible() {
        let problem = format!("ASCII incompatible encoding: {}", string.encoding().name());
        return Err(vm.error(ArgumentError, format!("bad environment variable {what}: {problem}")));
    }
    if string.bytes(vm).contains(&0) {
        return Err(vm.error(ArgumentError, format!("bad environment variable {what}: contains null byte")));
    }
    Ok(OsStr::from_bytes(string.bytes(vm)))
}

fn to_ruby(vm: &mut Vm, text: &OsStr) -> Str {
    let text = Str::from_bytes(vm, text.as_bytes(), locale());
    frozen(to_internal(vm, text))
}

#[method(Kernel, "__getenv")]
fn get(vm: &mut Vm, _: Value, name: Str) -> Result<Option<Str>> {
    Ok(std::env::var_os(checked_text(vm, name, "name")?).map(|value| to_ruby(vm, &value)))
}

#[method(Kernel, "__setenv")]
fn set(vm: &Vm, _: Value, name: Str, value: Nilable<Str>) -> Result<()> {
    boule_vm::shared::claim();
    let is_legal = !name.is_empty() && !name.bytes(vm).contains(&b'=');
    match (checked_text(vm, name, "name")?, value.0.map(|value| checked_text(vm, value, "value")).transpose()?) {
        // SAFETY: the environment is only read by a realm that is running, and no other is.
        (name, Some(value)) if is_legal => unsafe { std::env::set_var(name, value) },
        // SAFETY: as above.
        (name, None) if is_legal => unsafe { std::env::remove_var(name) },
        (name, Some(_)) => {
            let error = std::io::Error::from_raw_os_error(libc::EINVAL);
            return Err(os_error(vm, &error, &format!(" - setenv({})", name.display())));
        }
        (_, None) => {}
    }
    if name.bytes(vm) == b"TZ" {
        crate::time::forget_local_zone();
    }
    Ok(())
}

#[method(Kernel, "__environment")]
fn pairs(vm: &mut Vm, _: Value) -> Result<Array> {
    let pairs = Array::new(vm);
    for (name, value) in std::env::vars_os() {
        let pair = [to_ruby(vm, &name), to_ruby(vm, &value)];
        pairs.push(vm, vm.value(pair))?;
    }
    Ok(pairs)
}
