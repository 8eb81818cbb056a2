//! `IO::Buffer`.

use crate::prelude::*;
use boule_system::io::buffer::foreign::{self, LOCKED};

#[api]
pub unsafe fn rb_io_buffer_new(vm: &mut Vm, start: *mut u8, size: usize, flags: u32) -> Result<Value> {
    // SAFETY: the caller's promise is the same.
    unsafe { foreign::new(vm, start, size, flags as usize) }
}

#[api]
fn rb_io_buffer_lock(vm: &Vm, buffer: Value) -> Result<Value> {
    foreign::set_locked(vm, buffer, true)
}

#[api]
fn rb_io_buffer_unlock(vm: &Vm, buffer: Value) -> Result<Value> {
    foreign::set_locked(vm, buffer, false)
}

/// Whether it was locked.
#[api]
fn rb_io_buffer_try_unlock(vm: &Vm, buffer: Value) -> Result<bool> {
    if foreign::flags(vm, buffer)? & LOCKED == 0 { Ok(false) } else { rb_io_buffer_unlock(vm, buffer).map(|_| true) }
}

#[api]
pub fn rb_io_buffer_free_locked(vm: &mut Vm, buffer: Value) -> Result<Value> {
    rb_io_buffer_unlock(vm, buffer)?;
    rb_io_buffer_free(vm, buffer)
}

#[api]
fn rb_io_buffer_get_bytes_for_reading(vm: &Vm, buffer: Value, start: Out<*mut u8>, size: Out<usize>) -> Result<()> {
    foreign::bytes(vm, buffer, false).map(|bytes| _ = (start.set(bytes.0), size.set(bytes.1)))
}

#[api]
fn rb_io_buffer_get_bytes_for_writing(vm: &Vm, buffer: Value, start: Out<*mut u8>, size: Out<usize>) -> Result<()> {
    foreign::bytes(vm, buffer, true).map(|bytes| _ = (start.set(bytes.0), size.set(bytes.1)))
}

#[api]
fn rb_io_buffer_get_bytes(vm: &Vm, buffer: Value, start: Out<*mut u8>, size: Out<usize>) -> Result<usize> {
    if foreign::is_valid(vm, buffer)? {
        rb_io_buffer_get_bytes_for_reading(vm, buffer, start, size)?;
        return foreign::flags(vm, buffer);
    }
    start.set(std::ptr::null_mut());
    size.set(0);
    Ok(0)
}

#[api]
fn rb_io_buffer_clear(vm: &mut Vm, buffer: Value, byte: u8, offset: usize, length: usize) -> Result<()> {
    boule_io_buffer_clear(vm, buffer, byte.into(), offset, length)
}

forward! {
    boule_io_buffer_clear(buffer, byte: u32, offset: usize, length: usize) -> () = "IO::Buffer#clear";
    rb_io_buffer_free(buffer) = "IO::Buffer#free";
    rb_io_buffer_map(file, size: usize, offset: i64, flags: u32) = "IO::Buffer.map";
    rb_io_buffer_pread(buffer, io, from: i64, length: usize, offset: usize) = "IO::Buffer#pread";
    rb_io_buffer_pwrite(buffer, io, from: i64, length: usize, offset: usize) = "IO::Buffer#pwrite";
    rb_io_buffer_read(buffer, io, length: usize, offset: usize) = "IO::Buffer#read";
    rb_io_buffer_resize(buffer, size: usize) -> () = "IO::Buffer#resize";
    rb_io_buffer_transfer(buffer) = "IO::Buffer#transfer";
    rb_io_buffer_write(buffer, io, length: usize, offset: usize) = "IO::Buffer#write";
}
