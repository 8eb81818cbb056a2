//! What makes a name fit for a local variable, an instance variable, a class variable or a constant.

use boule_text::conversion::pipeline::Pipeline;
use boule_vm::{Builtin, Cause, Encoding, FromValue, Result, Str, Symbol, Validity, Value, Vm, sym};
use std::borrow::Cow;

/// A name, and the Symbol or String that it was given as, which is what a `NameError` reports.
#[derive(Clone, Copy)]
pub struct GivenName(Symbol, Value);

impl FromValue for GivenName {
    #[inline]
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        let name = vm.convert(value)?;
        Ok(Self(name, if value.as_string().is_some() { value } else { name.into() }))
    }
}

/// A name in a question, for which no Symbol is made.
#[derive(Clone, Copy)]
pub enum AskedName {
    Known(Symbol),
    /// There is no such Symbol, so nothing has this name.
    Unknown(Str),
}

impl FromValue for AskedName {
    #[inline]
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        let Some(text) = value.as_string() else { return vm.convert(value).map(Self::Known) };
        if text.validity() == Validity::Broken {
            return vm.convert(value).map(Self::Known);
        }
        Ok(Symbol::existing(text.bytes(vm), text.encoding()).map_or(Self::Unknown(text), Self::Known))
    }
}

pub fn is_identifier(name: &[u8]) -> bool {
    static IS_LETTER: [bool; 256] = {
        let (mut table, mut byte) = ([true; 256], 0_u8);
        while byte.is_ascii() {
            table[byte as usize] = byte == b'_' || byte.is_ascii_alphanumeric();
            byte += 1;
        }
        table
    };
    name.first().is_some_and(|first| !first.is_ascii_digit()) && name.iter().all(|&byte| IS_LETTER[usize::from(byte)])
}

/// For a name in UTF-8. A letter in title case counts as a capital.
pub fn is_constant_name(name: &[u8]) -> bool {
    let is_capital = |letter: char| letter.is_uppercase() || letter.to_lowercase().ne([letter]);
    is_identifier(name) && String::from_utf8_lossy(name).starts_with(is_capital)
}

pub fn is_constant(name: Symbol) -> bool {
    if name.encoding() == Encoding::US_ASCII {
        return name.bytes().first().is_some_and(u8::is_ascii_uppercase) && is_identifier(name.bytes());
    }
    name.encoding().is_ascii_compatible() && is_constant_name(readable(name).as_bytes())
}

/// A name in UTF-8, whatever its own encoding.
pub fn readable(name: Symbol) -> Cow<'static, str> {
    readable_text(name.bytes(), name.encoding())
}

pub fn readable_text(bytes: &[u8], encoding: Encoding) -> Cow<'_, str> {
    let differs = !matches!(encoding, Encoding::US_ASCII | Encoding::UTF_8 | Encoding::BINARY);
    let converted = differs.then(|| Pipeline::convert(encoding, Encoding::UTF_8, bytes)).flatten();
    converted.and_then(|bytes| String::from_utf8(bytes).ok()).map_or_else(|| String::from_utf8_lossy(bytes), Cow::from)
}

/// Raises `NameError`, about `receiver`, unless the name is `sigil` and then an identifier.
fn check_sigil(
    vm: &Vm,
    receiver: Value,
    GivenName(name, given): GivenName,
    sigil: &[u8],
    kind: &str,
) -> Result<Symbol> {
    if name.bytes().strip_prefix(sigil).is_some_and(is_identifier) {
        return Ok(name);
    }
    let unwind =
        vm.name_error(Builtin::NameError, format!("'{name}' is not allowed as {kind} variable name"), name, receiver);
    if let Cause::Exception(exception) = vm.cause() {
        vm.force_field(exception, sym!("@__name"), given);
    }
    Err(unwind)
}

pub fn field_name(vm: &Vm, receiver: Value, name: GivenName) -> Result<Symbol> {
    check_sigil(vm, receiver, name, b"@", "an instance")
}

pub fn class_variable_name(vm: &Vm, receiver: Value, name: GivenName) -> Result<Symbol> {
    check_sigil(vm, receiver, name, b"@@", "a class")
}

pub fn is_numbered_parameter(name: Symbol) -> bool {
    matches!(name.bytes(), [b'_', b'1'..=b'9'])
}

pub fn local_name(vm: &Vm, receiver: Value, name: Symbol) -> Result<Symbol> {
    if is_numbered_parameter(name) {
        return Err(vm.name_error(
            Builtin::NameError,
            format!("numbered parameter '{name}' is not a local variable"),
            name,
            receiver,
        ));
    }
    if is_identifier(name.bytes()) && !is_constant(name) {
        return Ok(name);
    }
    Err(vm.name_error(
        Builtin::NameError,
        format!("wrong local variable name '{name}' for {}", vm.default_to_s(receiver)),
        name,
        receiver,
    ))
}

pub fn constant_name(vm: &Vm, receiver: Value, name: Symbol) -> Result<Symbol> {
    if is_constant(name) {
        return Ok(name);
    }
    Err(vm.name_error(Builtin::NameError, format!("wrong constant name {name}"), name, receiver))
}

/// Converts a Symbol or a String as a native method's parameter would.
#[boule_vm::method(Kernel, "__to_symbol")]
fn to_symbol(_: &Vm, _: Value, name: Symbol) -> Symbol {
    name
}
