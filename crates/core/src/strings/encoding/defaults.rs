//! The locale's encoding, and the default external and internal ones.

use super::{from_value, object};
use crate::strings::string::ascii;
use boule_vm::Builtin::ArgumentError;
use boule_vm::{Encoding, Result, Str, Trace, Value, Vm, method, record, state};
use std::ffi::CStr;
use std::sync::LazyLock;

#[derive(Default, Trace)]
struct Defaults {
    external: Option<Encoding>,
    internal: Option<Encoding>,
}
record!(mut Defaults as "default encodings");
state!(Defaults, Process);

/// What the C library calls the character set of the locale that the environment names.
static CHARMAP: LazyLock<String> = LazyLock::new(|| {
    // SAFETY: the locale object is checked before it is used, and its string is copied before it is freed.
    unsafe {
        let locale = libc::newlocale(libc::LC_CTYPE_MASK, c"".as_ptr(), std::ptr::null_mut());
        if locale.is_null() {
            return "ANSI_X3.4-1968".into();
        }
        let name = CStr::from_ptr(libc::nl_langinfo_l(libc::CODESET, locale)).to_string_lossy().into_owned();
        libc::freelocale(locale);
        name
    }
});

pub fn locale() -> Encoding {
    static LOCALE: LazyLock<Encoding> = LazyLock::new(|| Encoding::find(&CHARMAP).unwrap_or(Encoding::UTF_8));
    *LOCALE
}

pub fn default_external(vm: &Vm) -> Encoding {
    vm.state::<Defaults>().view(vm).external.unwrap_or_else(locale)
}

pub fn default_internal(vm: &Vm) -> Option<Encoding> {
    vm.state::<Defaults>().view(vm).internal
}

/// A String of bytes that came from the operating system.
pub fn external(vm: &Vm, bytes: &[u8]) -> Str {
    let encoding = default_external(vm);
    let is_mislabelled = encoding == Encoding::US_ASCII && !bytes.is_ascii();
    Str::from_bytes(vm, bytes, if is_mislabelled { Encoding::BINARY } else { encoding })
}

#[method(Encoding, "locale_charmap", singleton)]
fn locale_charmap(vm: &Vm, _: Value) -> Str {
    ascii(vm, &CHARMAP)
}

fn warn_of_change(vm: &mut Vm, role: &str) -> Result<()> {
    if vm.is_verbose() { vm.warn(format!("setting Encoding.default_{role}")) } else { Ok(()) }
}

#[method(Encoding, "default_external", singleton)]
fn external_object(vm: &Vm, _: Value) -> Value {
    object(vm, default_external(vm))
}

#[method(Encoding, "default_external=", singleton)]
fn set_default_external(vm: &mut Vm, _: Value, value: Value) -> Result<Value> {
    warn_of_change(vm, "external")?;
    if value.is_nil() {
        return Err(vm.error(ArgumentError, "default external can not be nil"));
    }
    let encoding = from_value(vm, value)?;
    vm.state::<Defaults>().edit(vm).external = Some(encoding);
    Ok(value)
}

#[method(Encoding, "default_internal", singleton)]
fn internal_object(vm: &Vm, _: Value) -> Option<Value> {
    default_internal(vm).map(|encoding| object(vm, encoding))
}

#[method(Encoding, "default_internal=", singleton)]
fn set_default_internal(vm: &mut Vm, _: Value, value: Value) -> Result<Value> {
    warn_of_change(vm, "internal")?;
    let encoding = value.non_nil().map(|value| from_value(vm, value)).transpose()?;
    vm.state::<Defaults>().edit(vm).internal = encoding;
    Ok(value)
}
