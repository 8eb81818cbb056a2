//! Memory views: how one extension lends an array of its own to another.

use crate::boundary::glue;
use crate::memory::{keep_while_lent, ruby_xfree, ruby_xmalloc};
use crate::prelude::*;

/// `rb_memory_view_entry_t`
#[repr(C)]
struct Exporter {
    get: Function,
    release: Function,
    is_available: Function,
}

/// `rb_memory_view_item_component_t`
#[derive(Clone, Copy)]
#[repr(C)]
struct Component {
    letter: u8,
    has_native_size: bool,
    is_little_endian: bool,
    offset: usize,
    size: usize,
    count: usize,
}

/// `rb_memory_view_t`
#[repr(C)]
struct View {
    object: Value,
    data: *mut u8,
    bytes: isize,
    is_read_only: bool,
    format: *const c_char,
    item_size: isize,
    components: *mut Component,
    component_count: usize,
    dimensions: isize,
    shape: *const isize,
    strides: *const isize,
    sub_offsets: *const isize,
    private_data: *mut c_void,
    exporter: *const Exporter,
}

fn exporter_of(vm: &Vm, object: Value) -> Option<&'static Exporter> {
    let address = vm.class_of(object).lineage().find_map(|class| vm.find_field(class.into(), sym!("@__exporter")))?;
    // SAFETY: `rb_memory_view_register` stored the address of a static one.
    Some(unsafe { &*(address.as_fixnum()? as *const Exporter) })
}

#[api]
fn rb_memory_view_register(vm: &Vm, class: Class, exporter: i64) -> bool {
    let is_new = vm.find_field(class.into(), sym!("@__exporter")).is_none();
    if is_new {
        vm.force_field(class.into(), sym!("@__exporter"), Value::small(exporter));
    }
    is_new
}

/// Calls a function that returns a `bool`.
fn ask<const N: usize>(vm: &mut Vm, function: Function, words: [u64; N]) -> Result<bool> {
    call_within(vm, function, words).map(|word| word as u8 != 0)
}

#[api]
fn rb_memory_view_available_p(vm: &mut Vm, object: Value) -> Result<bool> {
    exporter_of(vm, object).map_or(Ok(false), |exporter| ask(vm, exporter.is_available, [object.bits()]))
}

#[api]
unsafe fn rb_memory_view_get(vm: &mut Vm, object: Value, view: *mut View, flags: u32) -> Result<bool> {
    let Some(exporter) = exporter_of(vm, object) else { return Ok(false) };
    if !rb_memory_view_available_p(vm, object)? || !ask(vm, exporter.get, [object.bits(), view as u64, flags.into()])? {
        return Ok(false);
    }
    // SAFETY: it is a view, which has just been filled in.
    unsafe { (*view).exporter = exporter };
    keep_while_lent(vm, object, true);
    Ok(true)
}

#[api]
unsafe fn rb_memory_view_release(vm: &mut Vm, view: *mut View) -> Result<bool> {
    // SAFETY: it is a view that `rb_memory_view_get` filled in, whose components came from `malloc`.
    unsafe {
        let (object, Some(exporter)) = ((*view).object, (*view).exporter.as_ref()) else { return Ok(false) };
        if object.is_nil() || !ask(vm, exporter.release, [object.bits(), view as u64])? {
            return Ok(false);
        }
        keep_while_lent(vm, object, false);
        (*view).object = NIL;
        ruby_xfree(std::mem::take(&mut (*view).components).cast());
    }
    Ok(true)
}

#[api]
unsafe fn rb_memory_view_init_as_byte_array(
    view: *mut View,
    object: Value,
    data: *mut u8,
    bytes: isize,
    is_read_only: bool,
) -> bool {
    // SAFETY: zeros are a valid view, and the pointer is to one.
    unsafe {
        view.write(View { object, data, bytes, is_read_only, item_size: 1, dimensions: 1, ..std::mem::zeroed() })
    };
    true
}

/// The components and the size of an item, or the offset of what is wrong with its format.
fn parse(format: &[u8]) -> std::result::Result<(Vec<Component>, usize), usize> {
    let is_aligned = format.starts_with(b"|");
    let (mut components, mut at, mut end, mut widest) = (Vec::new(), usize::from(is_aligned), 0usize, 1);
    while let Some(&letter) = format.get(at) {
        let span =
            |from: usize, test: fn(&&u8) -> bool| &format[from..from + format[from..].iter().take_while(test).count()];
        let modifiers = span(at + 1, |sign| b"_!<>".contains(sign));
        let digits = span(at + 1 + modifiers.len(), |digit| digit.is_ascii_digit());
        let has_native_size = modifiers.contains(&b'_') || modifiers.contains(&b'!');
        let size = match letter.to_ascii_lowercase() {
            _ if letter.is_ascii_whitespace() => 0,
            _ if !modifiers.is_empty() && !b"sSiIlLqQjJ".contains(&letter) => return Err(at),
            b'x' | b'c' => 1,
            b'n' | b'v' if letter.is_ascii_uppercase() => 4,
            b'e' | b'g' if letter.is_ascii_uppercase() => 8,
            b'l' if has_native_size => 8,
            b's' | b'n' | b'v' => 2,
            b'i' | b'l' | b'f' | b'e' | b'g' => 4,
            b'q' | b'j' | b'd' => 8,
            _ => return Err(at),
        };
        let count = if digits.is_empty() { Some(1) } else { String::from_utf8_lossy(digits).parse().ok() }.ok_or(at)?;
        let is_big = b"nNgG".contains(&letter) || modifiers.contains(&b'>');
        let is_little_endian =
            b"vVeE".contains(&letter) || modifiers.contains(&b'<') || !is_big && cfg!(target_endian = "little");
        let offset = if is_aligned { end.next_multiple_of(size.max(1)) } else { end };
        if size > 0 && letter != b'x' {
            components.push(Component { letter, has_native_size, is_little_endian, offset, size, count });
        }
        end = usize::checked_mul(size, count).and_then(|bytes| offset.checked_add(bytes)).ok_or(at)?;
        (at, widest) = (at + 1 + modifiers.len() + digits.len(), widest.max(size));
    }
    Ok((components, if is_aligned { end.next_multiple_of(widest) } else { end }))
}

#[api]
fn rb_memory_view_parse_item_format(
    _: &Vm,
    format: Option<&CStr>,
    list: Out<*mut Component>,
    count: Out<usize>,
    fault: Out<*const c_char>,
) -> i64 {
    let Some(format) = format else { return 1 };
    let Ok((components, size)) = parse(format.to_bytes()).map_err(|at| fault.set(format.as_ptr().wrapping_add(at)))
    else {
        return -1;
    };
    if list.get().is_some() {
        let copy = ruby_xmalloc(size_of_val(&*components)).cast::<Component>();
        // SAFETY: it has just been given room for them.
        unsafe { copy.copy_from_nonoverlapping(components.as_ptr(), components.len()) };
        list.set(copy);
        count.set(components.len());
    }
    size as i64
}

#[api]
fn rb_memory_view_item_size_from_format(vm: &Vm, format: Option<&CStr>, fault: Out<*const c_char>) -> i64 {
    rb_memory_view_parse_item_format(vm, format, Out::NOWHERE, Out::NOWHERE, fault)
}

#[api]
unsafe fn rb_memory_view_get_item_pointer(view: &View, indices: *const isize) -> *mut u8 {
    let (mut offset, mut stride) = (0, view.item_size);
    for dimension in (0..view.dimensions).rev() {
        // SAFETY: each array is null, or as long as the view has dimensions.
        let at = |array: *const isize| (!array.is_null()).then(|| unsafe { *array.offset(dimension) });
        offset += at(indices).unwrap_or(0) * at(view.strides).unwrap_or(stride) + at(view.sub_offsets).unwrap_or(0);
        stride *= at(view.shape).unwrap_or(1);
    }
    view.data.wrapping_offset(offset)
}

#[api]
unsafe fn rb_memory_view_extract_item_members(
    vm: &mut Vm,
    item: *const u8,
    components: *const Component,
    count: usize,
) -> Result<Value> {
    if item.is_null() || components.is_null() || count == 0 {
        return Ok(NIL);
    }
    // SAFETY: there are so many components.
    let (members, components) = (Array::new(vm), unsafe { std::slice::from_raw_parts(components, count) });
    for &Component { letter, is_little_endian, offset, size, count, .. } in components {
        for index in 0..count {
            // SAFETY: the components describe the item.
            let bytes = unsafe { std::slice::from_raw_parts(item.add(offset + index * size), size) };
            let [bytes, letter] = [bytes, &[letter]].map(|bytes| Str::from_bytes(vm, bytes, Encoding::BINARY).value());
            let member = glue(vm, sym!("__unpack_item"), &[bytes, letter, vm.value(size), is_little_endian.into()])?;
            members.push(vm, member)?;
        }
    }
    Ok(members.into())
}

#[api]
unsafe fn rb_memory_view_fill_contiguous_strides(
    dimensions: usize,
    item_size: isize,
    shape: *const isize,
    is_row_major: bool,
    strides: *mut isize,
) {
    let mut stride = item_size;
    for dimension in (0..dimensions).map(|step| if is_row_major { dimensions - 1 - step } else { step }) {
        // SAFETY: both arrays are so long.
        unsafe { (*strides.add(dimension), stride) = (stride, stride * *shape.add(dimension)) };
    }
}

fn is_contiguous(view: &View, is_row_major: bool) -> bool {
    let mut expected = vec![0; view.dimensions as usize];
    // SAFETY: its shape and strides are as long as it has dimensions.
    view.strides.is_null()
        || unsafe {
            rb_memory_view_fill_contiguous_strides(
                expected.len(),
                view.item_size,
                view.shape,
                is_row_major,
                expected.as_mut_ptr(),
            );
            expected == std::slice::from_raw_parts(view.strides, expected.len())
        }
}

#[api]
fn rb_memory_view_is_row_major_contiguous(view: &View) -> bool {
    is_contiguous(view, true)
}

#[api]
fn rb_memory_view_is_column_major_contiguous(view: &View) -> bool {
    is_contiguous(view, false)
}
