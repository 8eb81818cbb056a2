//! The fiber scheduler's hooks.

use super::buffer::{rb_io_buffer_free_locked, rb_io_buffer_new};
use crate::prelude::*;
use boule_system::io::buffer::foreign::{LOCKED, READONLY};

/// `Qundef` if the scheduler has no such hook.
fn call_if_defined(vm: &mut Vm, scheduler: Value, hook: Symbol, arguments: &[Value]) -> Result<Value> {
    if vm.responds_to(scheduler, hook, true)? { vm.send(scheduler, hook, arguments) } else { Ok(UNDEF) }
}

/// Runs `body` with a buffer over some bytes, which it does not outlive.
///
/// # Safety
/// So many bytes are there.
unsafe fn lend(
    vm: &mut Vm,
    start: *mut u8,
    size: usize,
    flags: usize,
    body: impl FnOnce(&mut Vm, Value) -> Result<Value>,
) -> Result<Value> {
    // SAFETY: the caller's promise, and the buffer is freed here.
    let buffer = unsafe { rb_io_buffer_new(vm, start, size, (flags | LOCKED) as u32) }?;
    let result = body(vm, buffer).map_err(|_| vm.held_cause());
    rb_io_buffer_free_locked(vm, buffer)?;
    result.map_err(|cause| vm.rethrow(cause))
}

#[api]
fn rb_fiber_scheduler_address_resolve(vm: &mut Vm, scheduler: Value, host: Value) -> Result<Value> {
    call_if_defined(vm, scheduler, sym!("address_resolve"), &[host])
}

#[api]
fn rb_fiber_scheduler_fiber_interrupt(vm: &mut Vm, scheduler: Value, fiber: Value, exception: Value) -> Result<Value> {
    call_if_defined(vm, scheduler, sym!("fiber_interrupt"), &[fiber, exception])
}

#[api]
fn rb_fiber_scheduler_io_close(vm: &mut Vm, scheduler: Value, io: Value) -> Result<Value> {
    call_if_defined(vm, scheduler, sym!("io_close"), &[io])
}

#[api]
fn rb_fiber_scheduler_io_select(
    vm: &mut Vm,
    scheduler: Value,
    readers: Value,
    writers: Value,
    failing: Value,
    timeout: Value,
) -> Result<Value> {
    call_if_defined(vm, scheduler, sym!("io_select"), &[readers, writers, failing, timeout])
}

#[api]
fn rb_fiber_scheduler_io_selectv(vm: &mut Vm, scheduler: Value, Args(values): Args) -> Result<Value> {
    call_if_defined(vm, scheduler, sym!("io_select"), values)
}

#[api]
fn rb_fiber_scheduler_process_wait(vm: &mut Vm, scheduler: Value, child: i32, flags: i32) -> Result<Value> {
    call_if_defined(vm, scheduler, sym!("process_wait"), &[child.into(), flags.into()])
}

#[api]
fn rb_fiber_scheduler_io_read(
    vm: &mut Vm,
    scheduler: Value,
    io: Value,
    buffer: Value,
    length: usize,
    offset: usize,
) -> Result<Value> {
    call_if_defined(vm, scheduler, sym!("io_read"), &[io, buffer, vm.value(length), vm.value(offset)])
}

#[api]
fn rb_fiber_scheduler_io_pread(
    vm: &mut Vm,
    scheduler: Value,
    io: Value,
    from: i64,
    buffer: Value,
    length: usize,
    offset: usize,
) -> Result<Value> {
    call_if_defined(vm, scheduler, sym!("io_pread"), &[io, buffer, vm.value(from), vm.value(length), vm.value(offset)])
}

#[api]
fn rb_fiber_scheduler_io_write(
    vm: &mut Vm,
    scheduler: Value,
    io: Value,
    buffer: Value,
    length: usize,
    offset: usize,
) -> Result<Value> {
    call_if_defined(vm, scheduler, sym!("io_write"), &[io, buffer, vm.value(length), vm.value(offset)])
}

#[api]
fn rb_fiber_scheduler_io_pwrite(
    vm: &mut Vm,
    scheduler: Value,
    io: Value,
    from: i64,
    buffer: Value,
    length: usize,
    offset: usize,
) -> Result<Value> {
    call_if_defined(vm, scheduler, sym!("io_pwrite"), &[io, buffer, vm.value(from), vm.value(length), vm.value(offset)])
}

#[api]
unsafe fn rb_fiber_scheduler_io_read_memory(
    vm: &mut Vm,
    scheduler: Value,
    io: Value,
    start: *mut u8,
    size: usize,
    length: usize,
) -> Result<Value> {
    let call = |vm: &mut Vm, buffer| rb_fiber_scheduler_io_read(vm, scheduler, io, buffer, length, 0);
    // SAFETY: the bytes are the caller's.
    unsafe { lend(vm, start, size, 0, call) }
}

#[api]
unsafe fn rb_fiber_scheduler_io_pread_memory(
    vm: &mut Vm,
    scheduler: Value,
    io: Value,
    from: i64,
    start: *mut u8,
    size: usize,
    length: usize,
) -> Result<Value> {
    let call = |vm: &mut Vm, buffer| rb_fiber_scheduler_io_pread(vm, scheduler, io, from, buffer, length, 0);
    // SAFETY: the bytes are the caller's.
    unsafe { lend(vm, start, size, 0, call) }
}

#[api]
unsafe fn rb_fiber_scheduler_io_write_memory(
    vm: &mut Vm,
    scheduler: Value,
    io: Value,
    start: *mut u8,
    size: usize,
    length: usize,
) -> Result<Value> {
    let call = |vm: &mut Vm, buffer| rb_fiber_scheduler_io_write(vm, scheduler, io, buffer, length, 0);
    // SAFETY: the bytes are the caller's.
    unsafe { lend(vm, start, size, READONLY, call) }
}

#[api]
unsafe fn rb_fiber_scheduler_io_pwrite_memory(
    vm: &mut Vm,
    scheduler: Value,
    io: Value,
    from: i64,
    start: *mut u8,
    size: usize,
    length: usize,
) -> Result<Value> {
    let call = |vm: &mut Vm, buffer| rb_fiber_scheduler_io_pwrite(vm, scheduler, io, from, buffer, length, 0);
    // SAFETY: the bytes are the caller's.
    unsafe { lend(vm, start, size, READONLY, call) }
}

#[api]
fn rb_fiber_scheduler_fiber(vm: &mut Vm, scheduler: Value, Args(values): Args, keywords: i32) -> Result<Value> {
    vm.send_with(scheduler, sym!("fiber"), keywords_in(vm, values, keywords)?, scope(vm).block)
}

#[api]
fn rb_fiber_scheduler_make_timeout(vm: &Vm, timeout: Out<libc::timeval>) -> Value {
    crate::boundary::Argument::to_value(timeout.get(), vm)
}

forward! {
    rb_fiber_scheduler_block(scheduler, blocker, timeout) = "#block";
    rb_fiber_scheduler_current() = "Fiber.current_scheduler";
    rb_fiber_scheduler_get() = "Fiber.scheduler";
    rb_fiber_scheduler_io_wait(scheduler, io, events, timeout) = "#io_wait";
    rb_fiber_scheduler_kernel_sleep(scheduler, duration) = "#kernel_sleep";
    rb_fiber_scheduler_set(scheduler) = "Fiber.set_scheduler";
    rb_fiber_scheduler_unblock(scheduler, blocker, fiber) = "#unblock";
    rb_fiber_scheduler_close(scheduler);
    rb_fiber_scheduler_io_wait_readable(scheduler, io);
    rb_fiber_scheduler_io_wait_writable(scheduler, io);
    rb_fiber_scheduler_kernel_sleepv(scheduler, arguments: Args) = "#kernel_sleep";
    rb_fiber_scheduler_yield(scheduler);
}
