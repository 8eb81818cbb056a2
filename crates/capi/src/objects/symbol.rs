//! Symbols and `ID`s. An `ID` is a Symbol's bits without their tag, and that Symbol lasts for good.

use crate::boundary::lasting_text;
use crate::prelude::*;
use boule_core::protocol::names::{is_constant_name, is_identifier};
use boule_core::strings::{string, symbol};
use boule_vm::value::SYMBOL_TAG;

/// C writes the `ID` of an operator of one character as that character.
pub fn id_of(symbol: Symbol) -> u64 {
    match *symbol.bytes() {
        [sign] if sign.is_ascii_punctuation() && sign != b'_' => sign.into(),
        _ => Value::from(symbol.pinned()).bits() >> 8,
    }
}

/// # Safety
/// It is zero, a character, or came from [`id_of`].
#[inline]
pub unsafe fn symbol_of(id: u64) -> Option<Symbol> {
    match u8::try_from(id) {
        Ok(0) => None,
        Ok(sign) => Some(Symbol::from_bytes(&[sign], Encoding::US_ASCII)),
        // SAFETY: the caller's promise.
        Err(_) => unsafe { Value::from_bits(id << 8 | SYMBOL_TAG) }.as_symbol(),
    }
}

pub fn named(text: &CStr) -> Symbol {
    Symbol::from_bytes(text.to_bytes(), Encoding::UTF_8)
}

fn expect_symbol(vm: &Vm, value: Value) -> Result<Symbol> {
    value.as_symbol().ok_or_else(|| vm.wrong_type(value, "symbol"))
}

#[api]
fn rb_intern3(vm: &Vm, name: Bytes, encoding: Encoding) -> Result<Symbol> {
    if encoding.is_ascii_compatible() && name.given.is_ascii() {
        return Ok(Symbol::from_bytes(name.given, encoding));
    }
    string::to_sym(vm, Str::from_bytes(vm, name.given, encoding))
}

#[api]
fn rb_intern2(vm: &Vm, name: Bytes) -> Result<Symbol> {
    rb_intern3(vm, name, Encoding::US_ASCII)
}

#[api]
fn rb_intern(vm: &Vm, name: &CStr) -> Result<Symbol> {
    rb_intern2(vm, name.into())
}

#[api]
fn rb_intern_str(vm: &Vm, name: Str) -> Result<Symbol> {
    string::to_sym(vm, name)
}

#[api]
fn rb_str_intern(vm: &mut Vm, name: Str) -> Result<Value> {
    string::to_sym(vm, name).map(Value::from)
}

#[api]
unsafe fn rb_id2sym(id: u64) -> Value {
    // SAFETY: it is an `ID`.
    unsafe { symbol_of(id) }.map_or(NIL, Value::from)
}

#[api]
fn rb_sym2id(vm: &Vm, value: Value) -> Result<Symbol> {
    expect_symbol(vm, value)
}

#[api]
unsafe fn rb_id2name(id: u64) -> *const c_char {
    // SAFETY: it is an `ID`.
    unsafe { symbol_of(id) }.map_or(std::ptr::null(), |symbol| lasting_text(symbol.bytes()))
}

/// C keeps this String, and its bytes, without marking it: in CRuby it lives as long as its Symbol.
fn lasting_name(vm: &Vm, name: Symbol) -> Value {
    let string = symbol::name(vm, name).into();
    if name.is_lasting() { crate::memory::keep_forever(vm, string) } else { string }
}

#[api]
unsafe fn rb_id2str(vm: &Vm, id: u64) -> Value {
    // SAFETY: it is an `ID`.
    unsafe { symbol_of(id) }.map_or(FALSE, |name| lasting_name(vm, name))
}

#[api]
fn rb_sym2str(vm: &Vm, value: Value) -> Result<Value> {
    expect_symbol(vm, value).map(|name| lasting_name(vm, name))
}

#[api]
fn rb_sym_to_s(vm: &mut Vm, value: Value) -> Result<Str> {
    expect_symbol(vm, value).map(|name| symbol::to_s(vm, name))
}

#[api]
fn rb_to_id(vm: &mut Vm, name: Value) -> Result<Symbol> {
    vm.convert(name)
}

#[api]
fn rb_to_symbol(vm: &mut Vm, name: Value) -> Result<Value> {
    rb_to_id(vm, name).map(Value::from)
}

#[api]
fn rb_check_symbol(vm: &mut Vm, place: Out<Value>) -> Result<Value> {
    let given = place.get().unwrap_or(NIL);
    let Some(name) = given.as_symbol().map_or_else(|| vm.try_to_string(given), |_| Ok(None))? else {
        return rb_to_symbol(vm, given);
    };
    place.set(name.into());
    Ok(vm.value(Symbol::existing(name.bytes(vm), name.encoding())))
}

#[api]
fn rb_check_id(vm: &mut Vm, place: Out<Value>) -> Result<Option<Symbol>> {
    let found = rb_check_symbol(vm, place)?.as_symbol();
    if let Some(passing) = place.get().and_then(Value::as_symbol).filter(|name| !name.is_lasting()) {
        place.set(symbol::name(vm, passing).into());
    }
    Ok(found.filter(|name| name.is_lasting()))
}

#[api]
fn rb_check_symbol_cstr(vm: &Vm, name: Bytes, encoding: Encoding) -> Value {
    vm.value(Symbol::existing(name.given, encoding))
}

#[api]
fn rb_check_id_cstr(_: &Vm, name: Bytes, encoding: Encoding) -> Option<Symbol> {
    Symbol::existing(name.given, encoding).filter(|name| name.is_lasting())
}

#[api]
fn rb_id_attrset(_: &Vm, name: Symbol) -> Symbol {
    let bytes = name.bytes();
    Symbol::from_bytes(&[bytes.strip_suffix(b"=").unwrap_or(bytes), b"="].concat(), name.encoding())
}

fn is_variable(name: Symbol, sigil: &[u8]) -> bool {
    name.bytes().strip_prefix(sigil).is_some_and(is_identifier)
}

#[api]
fn rb_is_const_id(_: &Vm, name: Symbol) -> bool {
    is_constant_name(name.bytes())
}

#[api]
fn rb_is_local_id(_: &Vm, name: Symbol) -> bool {
    is_identifier(name.bytes()) && !is_constant_name(name.bytes())
}

#[api]
fn rb_is_instance_id(_: &Vm, name: Symbol) -> bool {
    is_variable(name, b"@")
}

#[api]
fn rb_is_class_id(_: &Vm, name: Symbol) -> bool {
    is_variable(name, b"@@")
}

#[api]
fn rb_is_global_id(_: &Vm, name: Symbol) -> bool {
    name.bytes().len() > 1 && name.bytes()[0] == b'$'
}

#[api]
fn rb_is_attrset_id(_: &Vm, name: Symbol) -> bool {
    name.bytes().strip_suffix(b"=").is_some_and(|stem| is_identifier(stem) || stem == b"[]")
}

#[api]
fn rb_enc_symname2_p(vm: &mut Vm, name: Bytes, encoding: Encoding) -> Result<bool> {
    let name = vm.passing_symbol(name.given, encoding)?;
    Ok(!vm.inspect(name.into())?.bytes(vm).starts_with(b":\""))
}

#[api]
fn rb_enc_symname_p(vm: &mut Vm, name: &CStr, encoding: Encoding) -> Result<bool> {
    rb_enc_symname2_p(vm, name.into(), encoding)
}

#[api]
fn rb_symname_p(vm: &mut Vm, name: &CStr) -> Result<bool> {
    rb_enc_symname_p(vm, name, Encoding::BINARY)
}

forward! {
    rb_sym_all_symbols() = "Symbol.all_symbols";
    rb_sym_to_proc(symbol) = "Symbol#to_proc";
}
