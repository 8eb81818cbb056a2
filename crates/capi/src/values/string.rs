//! Strings: making them, their bytes, and changing them in place. What depends on encodings is in `text`.

use crate::boundary::enter;
use crate::prelude::*;
use boule_core::strings::string;
use boule_text::characters::Text;
use boule_vm::Validity;

#[api]
fn boule_string_length(string: Value) -> usize {
    string.as_string().map_or_else(|| enter(|vm| Err(vm.wrong_type(string, "String"))), Str::len)
}

/// `RSTRING_PTR`. It usually needs no lock.
#[api]
fn boule_string_bytes(string: Value) -> *mut u8 {
    let lend = || enter(|vm| string.as_string().ok_or_else(|| vm.wrong_type(string, "String"))?.lend(vm));
    string.as_string().and_then(Str::lent_bytes).unwrap_or_else(lend)
}

#[api]
fn rb_string_value(vm: &mut Vm, place: Out<Value>) -> Result<Str> {
    vm.convert::<Str>(place.get().unwrap_or(NIL)).inspect(|&string| place.set(string.into()))
}

#[api]
fn rb_string_value_ptr(vm: &mut Vm, place: Out<Value>) -> Result<*mut u8> {
    rb_string_value(vm, place)?.lend(vm)
}

#[api]
fn rb_string_value_cstr(vm: &mut Vm, place: Out<Value>) -> Result<*mut u8> {
    let string = rb_string_value(vm, place)?;
    let (bytes, width) = (string.bytes(vm), string.encoding().unit());
    match width {
        1 if memchr::memchr(0, bytes).is_some() => Err(vm.error(Builtin::ArgumentError, "string contains null byte")),
        2.. if bytes.chunks_exact(width).any(|unit| unit.iter().all(|&byte| byte == 0)) => {
            Err(vm.error(Builtin::ArgumentError, "string contains null char"))
        }
        _ => string.lend(vm),
    }
}

#[api(rb_enc_str_new_static)]
pub fn rb_enc_str_new(vm: &mut Vm, bytes: Bytes, encoding: Encoding) -> Result<Str> {
    let string = Str::with_capacity(vm, bytes.len.saturating_add(encoding.unit()), encoding)?;
    if bytes.given.len() == bytes.len { string.append(vm, bytes.given) } else { string.resize(vm, bytes.len) }?;
    Ok(string)
}

#[api(rb_str_new_static)]
fn rb_str_new(vm: &mut Vm, bytes: Bytes) -> Result<Str> {
    rb_enc_str_new(vm, bytes, Encoding::BINARY)
}

#[api(rb_usascii_str_new_static)]
fn rb_usascii_str_new(vm: &mut Vm, bytes: Bytes) -> Result<Str> {
    rb_enc_str_new(vm, bytes, Encoding::US_ASCII)
}

#[api(rb_utf8_str_new_static)]
fn rb_utf8_str_new(vm: &mut Vm, bytes: Bytes) -> Result<Str> {
    rb_enc_str_new(vm, bytes, Encoding::UTF_8)
}

#[api]
fn rb_enc_str_new_cstr(vm: &mut Vm, text: &CStr, encoding: Encoding) -> Result<Str> {
    if encoding.unit() > 1 {
        return Err(vm.error(Builtin::ArgumentError, "wchar encoding given"));
    }
    rb_enc_str_new(vm, text.into(), encoding)
}

#[api(rb_str_buf_new_cstr)]
fn rb_str_new_cstr(vm: &mut Vm, text: &CStr) -> Result<Str> {
    rb_str_new(vm, text.into())
}

#[api]
fn rb_usascii_str_new_cstr(vm: &mut Vm, text: &CStr) -> Result<Str> {
    rb_usascii_str_new(vm, text.into())
}

#[api]
fn rb_utf8_str_new_cstr(vm: &mut Vm, text: &CStr) -> Result<Str> {
    rb_utf8_str_new(vm, text.into())
}

#[api]
fn rb_str_buf_new(vm: &mut Vm, capacity: i64) -> Result<Str> {
    Str::with_capacity(vm, capacity.max(0) as usize + 1, Encoding::BINARY)
}

#[api]
fn rb_str_tmp_new(vm: &mut Vm, len: usize) -> Result<Value> {
    rb_str_new(vm, Bytes { given: &[], len }).map(|string| crate::objects::flags::rb_obj_hide(vm, string.into()))
}

fn in_class_of(vm: &Vm, model: Str, contents: Str) -> Result<Str> {
    if vm.real_class_of(model.into()) == vm.class(Builtin::String) {
        return Ok(contents);
    }
    let string = Str::with_class(vm, vm.real_class_of(model.into()));
    string.replace(vm, contents).map(|()| string)
}

#[api]
fn rb_str_new_with_class(vm: &mut Vm, model: Str, bytes: Bytes) -> Result<Str> {
    rb_str_new(vm, bytes).and_then(|contents| in_class_of(vm, model, contents))
}

#[api(rb_str_new_shared)]
fn rb_str_dup(vm: &mut Vm, string: Str) -> Result<Str> {
    in_class_of(vm, string, string.duplicate(vm))
}

#[api]
fn rb_str_resurrect(vm: &mut Vm, string: Str) -> Str {
    string.duplicate(vm)
}

#[api(rb_str_dup_frozen)]
fn rb_str_new_frozen(vm: &mut Vm, value: Value) -> Result<Value> {
    if value.is_frozen() {
        return Ok(value);
    }
    let string = value.as_string().ok_or_else(|| vm.wrong_type(value, "String"))?;
    rb_str_dup(vm, string).map(|copy| string::frozen(copy).into())
}

#[api]
fn rb_enc_interned_str(vm: &mut Vm, bytes: Bytes, encoding: Encoding) -> Str {
    vm.interned_string(bytes.given, encoding)
}

#[api]
fn rb_enc_interned_str_cstr(vm: &mut Vm, text: &CStr, encoding: Encoding) -> Str {
    vm.interned_string(text.to_bytes(), encoding)
}

#[api]
fn rb_interned_str(vm: &mut Vm, bytes: Bytes) -> Str {
    vm.interned_string(bytes.given, if bytes.given.is_ascii() { Encoding::US_ASCII } else { Encoding::BINARY })
}

#[api]
fn rb_interned_str_cstr(vm: &mut Vm, text: &CStr) -> Str {
    rb_interned_str(vm, text.into())
}

#[api]
fn rb_str_to_interned_str(vm: &mut Vm, string: Str) -> Str {
    string.interned(vm)
}

#[api]
fn rb_str_capacity(_: &Vm, string: Str) -> usize {
    string.lent_capacity()
}

/// Room for `len` bytes. A long String that keeps growing gets more, so that it is not copied each time.
fn make_room(vm: &Vm, string: Str, len: usize) -> Result<()> {
    let keeps_growing = len > string.lent_capacity() && string.len() > 4096;
    string.make_room(vm, if keeps_growing { len.max(string.len() + string.len() / 4) } else { len })
}

#[api]
fn rb_str_modify_expand(vm: &mut Vm, string: Str, more: i64) -> Result<()> {
    let too_big = || vm.error(Builtin::ArgumentError, "string size too big");
    let more = usize::try_from(more).map_err(|_| vm.error(Builtin::ArgumentError, "negative expanding string size"))?;
    let len = Some(string.len() + more).filter(|&len| len < i64::MAX as usize).ok_or_else(too_big)?;
    vm.prepare_change(string.into())?;
    string.set_lent_validity(None);
    make_room(vm, string, len)
}

#[api]
fn rb_str_modify(vm: &mut Vm, string: Str) -> Result<()> {
    rb_str_modify_expand(vm, string, 0)
}

#[api]
fn rb_str_set_len(vm: &Vm, string: Str, len: i64) -> Result<()> {
    let len =
        usize::try_from(len).map_err(|_| vm.error(Builtin::ArgumentError, "negative string size (or size too big)"))?;
    vm.check_frozen(string.into())?;
    make_room(vm, string, len)?;
    string.set_lent_len(vm, len)
}

#[api]
fn rb_str_resize(vm: &mut Vm, string: Str, len: i64) -> Result<Str> {
    rb_str_set_len(vm, string, len).map(|()| string)
}

#[api]
fn rb_str_free(_: &Vm, string: Str) {
    if !string.value().is_frozen() {
        string.clear();
    }
}

#[api]
fn rb_str_locktmp(vm: &Vm, string: Str) -> Result<Str> {
    if string.is_locked() {
        return Err(vm.error(Builtin::RuntimeError, "temporal locking already locked string"));
    }
    vm.check_frozen(string.into())?;
    string.set_locked(true);
    Ok(string)
}

#[api]
fn rb_str_unlocktmp(vm: &Vm, string: Str) -> Result<Str> {
    if !string.is_locked() {
        vm.check_frozen(string.into())?;
        return Err(vm.error(Builtin::RuntimeError, "temporal unlocking already unlocked string"));
    }
    string.set_locked(false);
    Ok(string)
}

/// C may still be holding its bytes as a C string, so a change that leaves them in place terminates them again.
fn change(vm: &Vm, string: Str, edit: impl FnOnce() -> Result<()>) -> Result<Str> {
    vm.check_frozen(string.into())?;
    let was_lent = string.lent_bytes().is_some();
    edit()?;
    if was_lent && string.len() < string.capacity() {
        string.lend(vm)?;
    }
    Ok(string)
}

#[api(rb_str_buf_cat)]
fn rb_str_cat(vm: &mut Vm, string: Str, bytes: Bytes) -> Result<Str> {
    match bytes.len {
        0 => Ok(string),
        len if len == bytes.given.len() => change(vm, string, || string.append(vm, bytes.given)),
        len => change(vm, string, || string.resize(vm, string.len() + len)),
    }
}

#[api(rb_str_cat2, rb_str_buf_cat2)]
fn rb_str_cat_cstr(vm: &mut Vm, string: Str, text: &CStr) -> Result<Str> {
    rb_str_cat(vm, string, text.into())
}

#[api(rb_str_buf_append)]
fn rb_str_append(vm: &mut Vm, string: Str, other: Value) -> Result<Str> {
    let other = vm.convert(other)?;
    change(vm, string, || string.concat(vm, other))
}

#[api]
fn rb_enc_str_buf_cat(vm: &mut Vm, string: Str, bytes: Bytes, encoding: Encoding) -> Result<Str> {
    change(vm, string, || string.concat(vm, Str::try_from_bytes(vm, bytes.given, encoding)?))
}

#[api]
fn rb_str_buf_cat_ascii(vm: &mut Vm, string: Str, text: &CStr) -> Result<Str> {
    change(vm, string, || string.append(vm, &boule_text::characters::spelled(text.to_bytes(), string.encoding())))
}

/// PRIsVALUE. A negative width pads on the right, and a negative precision is none.
#[api]
fn boule_append_object(
    vm: &mut Vm,
    string: Str,
    object: Value,
    inspects: bool,
    width: i64,
    precision: i64,
) -> Result<Str> {
    let shown = if inspects { string::inspect_value(vm, object) } else { vm.to_s(object) }?;
    let shown = usize::try_from(precision).map_or(shown, |most| shown.substring(vm, 0..most.min(shown.len())));
    let padding = vec![b' '; (width.unsigned_abs() as usize).saturating_sub(shown.len())];
    let (before, after) = if width < 0 { (&[][..], &*padding) } else { (&*padding, &[][..]) };
    change(vm, string, || {
        string.append(vm, before)?;
        let joint = string.compatible_encoding(shown).filter(|_| shown.encoding().is_ascii_compatible());
        joint.inspect(|&joint| string.set_encoding(joint));
        string.append(vm, shown.bytes(vm))?;
        string.append(vm, after)
    })
}

#[api]
fn rb_str_drop_bytes(vm: &mut Vm, string: Str, count: i64) -> Result<Str> {
    change(vm, string, || string.keep(vm, (count.max(0) as usize).min(string.len())..string.len()))
}

#[api]
fn rb_str_subseq(vm: &mut Vm, string: Str, start: usize, count: usize) -> Str {
    let start = start.min(string.len());
    string.substring(vm, start..start + count.min(string.len() - start))
}

fn text_of(vm: &Vm, string: Str) -> Text<'_> {
    Text::new(string.bytes(vm), string.encoding(), || string.validity())
}

#[api]
fn rb_str_sublen(vm: &Vm, string: Str, offset: i64) -> i64 {
    usize::try_from(offset).map_or(offset, |offset| text_of(vm, string).index_of(offset.min(string.len())) as i64)
}

#[api]
fn rb_str_offset(vm: &Vm, string: Str, index: usize) -> usize {
    text_of(vm, string).advance(0, index).unwrap_or(string.len())
}

#[api]
fn rb_str_strlen(vm: &Vm, string: Str) -> usize {
    text_of(vm, string).len()
}

#[api]
fn rb_str_subpos(vm: &Vm, string: Str, index: i64, count: Out<i64>) -> Result<*mut u8> {
    let text = text_of(vm, string);
    let Some((start, wanted)) = text.offset_of(index).zip(count.get().and_then(|count| usize::try_from(count).ok()))
    else {
        return Ok(std::ptr::null_mut());
    };
    count.set((text.advance(start, wanted).unwrap_or(string.len()) - start) as i64);
    Ok(string.lend(vm)?.wrapping_add(start))
}

#[api]
fn rb_str_cmp(vm: &Vm, left: Str, right: Str) -> i32 {
    string::order(vm, left, right) as i32
}

#[api]
fn rb_str_hash_cmp(_: &Vm, left: Str, right: Str) -> bool {
    !left.equals(right)
}

#[api]
fn rb_str_comparable(_: &Vm, left: Str, right: Str) -> bool {
    left.compatible_encoding(right).is_some()
}

#[api]
fn rb_memhash(vm: &Vm, bytes: Bytes) -> u64 {
    vm.hash_bytes(bytes.given)
}

#[api]
fn rb_hash_start(vm: &Vm, word: u64) -> u64 {
    vm.hash_bytes(&word.to_ne_bytes())
}

#[api]
unsafe fn rb_memcicmp(left: *const u8, right: *const u8, len: i64) -> i32 {
    // SAFETY: both have so many bytes.
    let at = |text: *const u8, index: i64| i32::from(unsafe { *text.add(index as usize) }.to_ascii_lowercase());
    (0..len).map(|index| at(left, index) - at(right, index)).find(|&difference| difference != 0).unwrap_or(0)
}

#[api]
fn rb_str_format(vm: &mut Vm, Args(values): Args, format: Value) -> Result<Str> {
    boule_core::formats::format::format(vm, NIL, boule_vm::Rest(&[&[format], values].concat()))
}

#[api]
fn rb_str_scrub(vm: &mut Vm, string: Str, replacement: Value) -> Result<Value> {
    if string.validity() != Validity::Broken {
        return Ok(NIL);
    }
    let replacement = vm.convert(replacement)?;
    string::scrub(vm, string, Some(replacement), scope(vm).block).map(Value::from)
}

forward! {
    rb_f_sprintf(arguments: Args) = "Kernel.format";
    rb_str_concat(string: Str, other) = "String#<<";
    rb_str_dump(string: Str) = "String#dump";
    rb_str_ellipsize(string: Str, most: i64);
    rb_str_equal(string: Str, other) = "String#==";
    rb_str_hash(string: Str) -> i64 = "String#hash";
    rb_str_inspect(string: Str) = "String#inspect";
    rb_str_length(string: Str) = "String#length";
    rb_str_plus(string: Str, other) = "String#+";
    rb_str_replace | rb_str_shared_replace(string: Str, other) = "String#replace";
    rb_str_split(string, separator: &CStr);
    rb_str_substr(string: Str, start: i64, count: i64) = "String#slice";
    rb_str_succ(string: Str) = "String#succ";
    rb_str_times(string: Str, count) = "String#*";
    rb_str_update(string: Str, start: i64, count: i64, other) -> () = "String#[]=";
}
