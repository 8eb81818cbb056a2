//! The encodings of objects, and the default ones.

use crate::prelude::*;
use crate::values::string::rb_enc_str_new;
use boule_core::strings::encoding::{self, default_external, default_internal, locale};
use boule_vm::Validity;

pub fn at_index(vm: &Vm, index: i32) -> Result<Encoding> {
    let known = u8::try_from(index).ok().filter(|&index| usize::from(index) < Encoding::COUNT);
    known
        .map(Encoding::from_index)
        .ok_or_else(|| vm.error(Builtin::EncodingError, format!("encoding index out of bound: {index}")))
}

fn index_of(encoding: Option<Encoding>) -> i32 {
    encoding.map_or(-1, |encoding| encoding.index() as i32)
}

#[api]
fn rb_enc_get(vm: &Vm, value: Value) -> Option<Encoding> {
    let of_stream = || value.as_record::<boule_system::io::Stream>().map(|io| &io.view(vm).coding);
    encoding::of(vm, value)
        .or_else(|| of_stream().map(|coding| coding.internal.or(coding.external).unwrap_or(default_external(vm))))
}

#[api]
fn rb_enc_get_index(vm: &Vm, value: Value) -> i32 {
    index_of(rb_enc_get(vm, value))
}

#[api]
fn rb_enc_capable(vm: &Vm, value: Value) -> bool {
    rb_enc_get(vm, value).is_some()
}

#[api]
fn rb_obj_encoding(vm: &Vm, value: Value) -> Result<Value> {
    let found = rb_enc_get(vm, value).ok_or_else(|| vm.error(Builtin::TypeError, "unknown encoding"))?;
    Ok(encoding::object(vm, found))
}

#[api]
fn rb_enc_associate(vm: &Vm, value: Value, encoding: Encoding) -> Result<Value> {
    vm.check_frozen(value)?;
    match value.as_string() {
        Some(string) => string.set_lent_encoding(encoding),
        None if rb_enc_get(vm, value) == Some(encoding) => {}
        None => return Err(vm.error(Builtin::ArgumentError, "cannot set encoding on non-encoding capable object")),
    }
    Ok(value)
}

#[api(rb_enc_set_index)]
fn rb_enc_associate_index(vm: &Vm, value: Value, index: i32) -> Result<Value> {
    rb_enc_associate(vm, value, at_index(vm, index)?)
}

#[api]
fn rb_enc_copy(vm: &Vm, value: Value, source: Value) -> Result<Value> {
    rb_enc_associate(
        vm,
        value,
        rb_enc_get(vm, source).ok_or_else(|| vm.error(Builtin::ArgumentError, "unknown encoding"))?,
    )
}

#[api]
fn rb_enc_check(vm: &mut Vm, left: Value, right: Value) -> Result<Encoding> {
    rb_enc_compatible(vm, left, right)?.ok_or_else(|| {
        let [ours, theirs] =
            [left, right].map(|value| rb_enc_get(vm, value).unwrap_or(Encoding::BINARY).display_name());
        vm.error(Builtin::EncodingCompatibilityError, format!("incompatible character encodings: {ours} and {theirs}"))
    })
}

#[api]
fn rb_must_asciicompat(vm: &Vm, string: Str) -> Result<()> {
    encoding::require_ascii_compatible(vm, string)
}

#[api]
fn rb_enc_str_coderange(_: &Vm, string: Str) -> i32 {
    (string.validity() as i32) << crate::objects::flags::VALIDITY_SHIFT
}

#[api]
fn rb_enc_str_asciionly_p(_: &Vm, string: Str) -> bool {
    string.validity() == Validity::Ascii
}

#[api]
fn rb_enc_from_encoding(vm: &Vm, given: Option<Encoding>) -> Value {
    given.map_or(NIL, |given| encoding::object(vm, given))
}

#[api]
fn rb_to_encoding(vm: &mut Vm, value: Value) -> Result<Encoding> {
    encoding::from_value(vm, value)
}

#[api]
fn rb_find_encoding(vm: &mut Vm, value: Value) -> Result<Option<Encoding>> {
    if vm.is_a(value, vm.class(Builtin::Encoding)) {
        return Ok(encoding::of(vm, value));
    }
    let name: Str = vm.convert(value)?;
    Ok(encoding::named(vm, &name.text(vm)))
}

#[api]
fn rb_to_encoding_index(vm: &mut Vm, value: Value) -> Result<i32> {
    let name = vm.try_to_string(value)?.map(Value::from);
    let given = name.or(Some(value).filter(|&value| vm.is_a(value, vm.class(Builtin::Encoding))));
    given.map_or(Ok(None), |given| rb_find_encoding(vm, given)).map(index_of)
}

#[api]
fn rb_enc_find_index(vm: &Vm, name: &CStr) -> i32 {
    index_of(encoding::named(vm, &name.to_string_lossy()))
}

#[api]
fn rb_enc_find(vm: &Vm, name: &CStr) -> Encoding {
    encoding::named(vm, &name.to_string_lossy()).unwrap_or(Encoding::BINARY)
}

#[api(rb_enc_alias)]
fn rb_define_dummy_encoding(vm: &Vm, name: &CStr) -> Unwind {
    vm.error(Builtin::NotImplementedError, format!("cannot add an encoding or an alias: {}", name.to_string_lossy()))
}

#[api(rb_filesystem_encoding)]
fn rb_default_external_encoding(vm: &Vm) -> Encoding {
    default_external(vm)
}

#[api]
fn rb_default_internal_encoding(vm: &Vm) -> Option<Encoding> {
    default_internal(vm)
}

#[api]
fn rb_locale_encoding(_: &Vm) -> Encoding {
    locale()
}

#[api]
fn rb_locale_encindex() -> usize {
    locale().index()
}

#[api]
fn rb_filesystem_encindex(vm: &Vm) -> usize {
    default_external(vm).index()
}

#[api]
fn rb_external_str_new_with_enc(vm: &mut Vm, bytes: Bytes, encoding: Encoding) -> Result<Str> {
    let is_binary = encoding == Encoding::BINARY || encoding == Encoding::US_ASCII && !bytes.given.is_ascii();
    let string = rb_enc_str_new(vm, bytes, if is_binary { Encoding::BINARY } else { encoding })?;
    Ok(if is_binary { string } else { encoding::to_internal(vm, string) })
}

#[api(rb_filesystem_str_new)]
fn rb_external_str_new(vm: &mut Vm, bytes: Bytes) -> Result<Str> {
    rb_external_str_new_with_enc(vm, bytes, default_external(vm))
}

#[api(rb_filesystem_str_new_cstr)]
fn rb_external_str_new_cstr(vm: &mut Vm, text: &CStr) -> Result<Str> {
    rb_external_str_new(vm, text.into())
}

#[api]
fn rb_locale_str_new(vm: &mut Vm, bytes: Bytes) -> Result<Str> {
    rb_external_str_new_with_enc(vm, bytes, locale())
}

#[api]
fn rb_locale_str_new_cstr(vm: &mut Vm, text: &CStr) -> Result<Str> {
    rb_locale_str_new(vm, text.into())
}

#[api]
fn rb_str_conv_enc(vm: &mut Vm, string: Str, from: Option<Encoding>, to: Option<Encoding>) -> Result<Value> {
    if to.is_none_or(|to| to == from.unwrap_or(string.encoding())) {
        return Ok(string.into());
    }
    rb_str_conv_enc_opts(vm, string, from, to, 0, NIL)
}

#[api]
fn rb_str_export_to_enc(vm: &mut Vm, string: Str, to: Option<Encoding>) -> Result<Value> {
    rb_str_conv_enc(vm, string, None, to)
}

#[api]
fn rb_str_export(vm: &mut Vm, string: Str) -> Result<Value> {
    rb_str_conv_enc(vm, string, None, Some(default_external(vm)))
}

#[api]
fn rb_str_export_locale(vm: &mut Vm, string: Str) -> Result<Value> {
    rb_str_conv_enc(vm, string, None, Some(locale()))
}

forward! {
    rb_enc_compatible(left, right) -> Option<Encoding> = "Encoding.compatible?";
    rb_enc_default_external() = "Encoding.default_external";
    rb_enc_default_internal() = "Encoding.default_internal";
    rb_enc_set_default_external(encoding) -> () = "Encoding.default_external=";
    rb_enc_set_default_internal(encoding) -> () = "Encoding.default_internal=";
    rb_enc_uint_chr(code: u32, encoding: Encoding) = "Integer#chr";
    rb_locale_charmap() = "Encoding.locale_charmap";
    rb_str_conv_enc_opts(string: Str, from: Option<Encoding>, to: Option<Encoding>, flags: i32, options);
    rb_str_encode(string: Str, to, flags: i32, options);
}
