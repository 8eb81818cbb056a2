//! `rb_econv_t`: an `Encoding::Converter`, kept until C closes it.

use super::characters::between;
use crate::boundary::{glue, lasting_text};
use crate::memory::keep_while_lent;
use crate::prelude::*;

#[api]
fn rb_econv_open_opts(vm: &mut Vm, from: &CStr, to: &CStr, flags: i32, options: Value) -> Result<Value> {
    let [from, to] = [from, to].map(|name| vm.value(&*name.to_string_lossy()));
    let converter = glue(vm, sym!("__open_converter"), &[from, to, flags.into(), options])?.non_nil();
    Ok(converter.inspect(|&converter| keep_while_lent(vm, converter, true)).unwrap_or(FALSE))
}

#[api]
fn rb_econv_open(vm: &mut Vm, from: &CStr, to: &CStr, flags: i32) -> Result<Value> {
    rb_econv_open_opts(vm, from, to, flags, NIL)
}

#[api]
fn rb_econv_close(vm: &Vm, converter: Value) {
    keep_while_lent(vm, converter, false);
}

#[api]
fn rb_econv_prepare_options(vm: &mut Vm, options: Value, kept: Out<Value>, flags: i32) -> Result<i32> {
    let options = options.non_nil().unwrap_or_else(|| Hash::new(vm).into());
    let parts: Array = glue(vm, sym!("__split_conversion_options"), &[options]).and_then(|parts| vm.convert(parts))?;
    kept.set(parts.at(1));
    Ok(flags | vm.convert::<i64>(parts.at(0))? as i32)
}

#[api]
fn rb_econv_prepare_opts(vm: &mut Vm, options: Value, kept: Out<Value>) -> Result<i32> {
    rb_econv_prepare_options(vm, options, kept, 0)
}

#[api]
unsafe fn rb_econv_convert(
    vm: &mut Vm,
    converter: Value,
    from: Out<*const u8>,
    from_end: *const u8,
    to: Out<*mut u8>,
    to_end: *mut u8,
    flags: i32,
) -> Result<i64> {
    let (source, target) = (from.get().unwrap_or(from_end), to.get().unwrap_or(to_end));
    // SAFETY: they are the ends of some bytes.
    let [input, output] =
        [unsafe { between(source, from_end) }, &[]].map(|bytes| Str::from_bytes(vm, bytes, Encoding::BINARY));
    let room = to_end.addr().saturating_sub(target.addr());
    let result =
        glue(vm, sym!("__convert_part"), &[converter, input.into(), output.into(), vm.value(room), flags.into()])?;
    let written = output.len().min(room);
    if written > 0 {
        // SAFETY: there is so much room.
        unsafe { target.copy_from_nonoverlapping(output.bytes(vm).as_ptr(), written) };
    }
    from.set(from_end.wrapping_sub(input.len()));
    to.set(target.wrapping_add(written));
    vm.convert(result)
}

#[api]
fn rb_econv_str_convert(vm: &mut Vm, converter: Value, input: Str, flags: i32) -> Result<Value> {
    rb_econv_str_append(vm, converter, input, NIL, flags)
}

#[api]
fn rb_econv_append(vm: &mut Vm, converter: Value, input: Bytes, output: Value, flags: i32) -> Result<Value> {
    let input = Str::from_bytes(vm, input.given, Encoding::BINARY);
    rb_econv_str_append(vm, converter, input, output, flags)
}

#[api]
fn rb_econv_substr_convert(
    vm: &mut Vm,
    converter: Value,
    input: Str,
    start: i64,
    length: i64,
    flags: i32,
) -> Result<Value> {
    rb_econv_substr_append(vm, converter, input, start, length, NIL, flags)
}

#[api]
fn rb_econv_asciicompat_encoding(vm: &mut Vm, name: &CStr) -> Result<*const c_char> {
    let found = glue(vm, sym!("__ascii_compatible_name"), &[vm.value(&*name.to_string_lossy())])?.as_string();
    Ok(found.map_or(std::ptr::null(), |name| lasting_text(name.bytes(vm))))
}

forward! {
    rb_econv_insert_output(converter, text: Bytes, encoding: &CStr) -> i32;
    rb_econv_set_replacement(converter, text: Bytes, encoding: &CStr) -> i32;
    rb_econv_has_convpath_p(from: &CStr, to: &CStr) -> bool;
    rb_econv_substr_append(converter, input: Str, start: i64, length: i64, output, flags: i32);
    rb_econv_check_error(converter) -> ();
    rb_econv_make_exception(converter) = "Encoding::Converter#last_error";
    rb_econv_open_exc(from: &CStr, to: &CStr);
    rb_econv_str_append(converter, input: Str, output, flags: i32);
}
