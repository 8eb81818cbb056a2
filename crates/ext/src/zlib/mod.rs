//! Zlib: checksums and constants here, zlib's streams in `stream`, and the classes over them in Ruby.

mod stream;

use boule_vm::{Result, Str, Value, Vm, known_class, method, module, setup};
use libz_sys as z;
use std::ffi::CStr;

library!("zlib.so");
module!(Zlib);
setup!(|vm| {
    vm.define_constant(vm.class(known_class!(Zlib)), "ZLIB_VERSION", vm.value(zlib_version(vm, Value::default())));
    Ok(())
});

#[method(Zlib, "zlib_version", module_function)]
fn zlib_version(_: &Vm, _: Value) -> String {
    // SAFETY: it returns a static C string.
    unsafe { CStr::from_ptr(z::zlibVersion()) }.to_string_lossy().into_owned()
}

#[method(Zlib, "__update_sum", singleton)]
fn update_sum(vm: &mut Vm, _: Value, is_crc: bool, sum: i64, data: Str) -> Result<u64> {
    let (update, mut sum) = (if is_crc { z::crc32 } else { z::adler32 }, u64::from(sum as u32));
    // SAFETY: each call reads just its piece.
    crate::unlocked::in_pieces(vm, data, |piece| sum = unsafe { update(sum, piece.as_ptr(), piece.len() as _) })?;
    Ok(sum)
}

#[method(Zlib, "crc32_combine", module_function)]
fn crc32_combine(_: &Vm, _: Value, first: i64, second: i64, second_length: i64) -> u64 {
    // SAFETY: it only calculates, and ends for any length that is not negative.
    unsafe { z::crc32_combine(first as _, second as _, second_length.max(0) as _) }
}

#[method(Zlib, "adler32_combine", module_function)]
fn adler32_combine(_: &Vm, _: Value, first: i64, second: i64, second_length: i64) -> u64 {
    // SAFETY: it only calculates.
    unsafe { z::adler32_combine(first as _, second as _, second_length as _) }
}
