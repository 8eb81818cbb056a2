//! `ruby_xmalloc` and its kin. They never collect, but what they hand out brings the next collection nearer.
//!
//! Extensions mix them freely with `malloc` and `free`, so no total can be kept. What counts is the growth since the last
//! major collection.

use super::{is_collecting, unprotect};
use crate::boundary::enter;
use crate::prelude::*;
use boule_vm::{OutsideBytes, Visitor};
use std::cell::Cell;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

/// The heap is told of growth in steps of this much.
const STEP: isize = 64 << 10;

static GROWTH: AtomicIsize = AtomicIsize::new(0);
static COUNTED: AtomicIsize = AtomicIsize::new(0);

#[derive(Default, Trace)]
struct Counted(#[plain] Cell<OutsideBytes>);
record!(Counted as "memory of extensions");
state!(Counted, Main);

pub(super) fn count_growth(vm: &Vm) {
    let growth = GROWTH.fetch_max(0, Relaxed).max(0);
    COUNTED.store(growth, Relaxed);
    vm.state::<Counted>().0.set(OutsideBytes::new(growth as usize));
}

pub(super) fn forget_growth(vm: &Vm) {
    GROWTH.store(0, Relaxed);
    count_growth(vm);
}

// Makes the state now, since a collection must not allocate.
boule_vm::setup!(|vm| {
    count_growth(vm);
    Ok(())
});

#[api]
fn rb_gc_adjust_memory_usage(change: isize) {
    let growth = GROWTH.fetch_add(change, Relaxed).wrapping_add(change);
    if growth.saturating_sub(COUNTED.load(Relaxed)) > STEP && Vm::current().is_some() && !is_collecting() {
        enter(|vm| {
            count_growth(vm);
            vm.note_outside_bytes(0);
            Ok(())
        });
    }
}

/// # Safety
/// It is null, or came from `malloc`.
unsafe fn size_of_block(memory: *mut c_void) -> isize {
    // SAFETY: the caller's promise.
    unsafe { libc::malloc_usable_size(memory) as isize }
}

/// For what `malloc` or its like has just returned, in place of `before` bytes.
fn granted(memory: *mut c_void, before: isize) -> *mut c_void {
    if memory.is_null() {
        enter::<()>(|vm| Err(vm.no_memory()));
    }
    // SAFETY: as the function's comment says.
    rb_gc_adjust_memory_usage(unsafe { size_of_block(memory) } - before);
    memory
}

#[api]
fn ruby_malloc_size_overflow(vm: &Vm, count: usize, size: usize) -> Unwind {
    vm.error(Builtin::ArgumentError, format!("integer overflow: {count} * {size} > {}", usize::MAX))
}

#[api]
fn ruby_malloc_add_size_overflow(vm: &Vm, left: usize, right: usize) -> Unwind {
    vm.error(Builtin::ArgumentError, format!("integer overflow: {left} + {right} > {}", usize::MAX))
}

fn product(count: usize, size: usize) -> usize {
    count.checked_mul(size).unwrap_or_else(|| enter(|vm| Err(ruby_malloc_size_overflow(vm, count, size))))
}

#[api]
pub fn ruby_xmalloc(bytes: usize) -> *mut c_void {
    // SAFETY: `malloc` has no preconditions.
    granted(unsafe { libc::malloc(bytes.max(1)) }, 0)
}

#[api]
fn ruby_xmalloc2(count: usize, size: usize) -> *mut c_void {
    ruby_xmalloc(product(count, size))
}

#[api]
pub fn ruby_xcalloc(count: usize, size: usize) -> *mut c_void {
    // SAFETY: `calloc` has no preconditions.
    granted(unsafe { libc::calloc(product(count, size).max(1), 1) }, 0)
}

/// # Safety
/// It is null, or came from `malloc` and is not used again.
#[api]
pub unsafe fn ruby_xrealloc(memory: *mut c_void, bytes: usize) -> *mut c_void {
    // SAFETY: it is null, or came from `malloc`.
    let (before, moved) = unsafe { (size_of_block(memory), libc::realloc(memory, bytes.max(1))) };
    granted(moved, before)
}

#[api]
unsafe fn ruby_xrealloc2(memory: *mut c_void, count: usize, size: usize) -> *mut c_void {
    // SAFETY: the caller's promise is the same.
    unsafe { ruby_xrealloc(memory, product(count, size)) }
}

/// # Safety
/// It is null, or came from `malloc` and is not used again.
#[api]
pub unsafe fn ruby_xfree(memory: *mut c_void) {
    // SAFETY: the caller's promise.
    unsafe {
        GROWTH.fetch_sub(size_of_block(memory), Relaxed);
        libc::free(memory);
    }
}

#[api]
unsafe fn ruby_strdup(text: *const c_char) -> *mut c_void {
    // SAFETY: it is a C string.
    granted(unsafe { libc::strdup(text) }.cast(), 0)
}

/// `ALLOCV`'s memory. It may hold values, and is freed by the collector if an exception skips `ALLOCV_END`.
struct Scratch(Cell<&'static [Cell<u64>]>);
record!(Scratch as "temporary buffer");

impl Trace for Scratch {
    fn trace(&self, visitor: &mut Visitor<'_, '_>) {
        self.0.get().iter().for_each(|word| visitor.visit_word(word.get()));
    }
}

impl Scratch {
    fn free(&self) {
        if let Some(first) = self.0.take().first() {
            // SAFETY: it came from `ruby_xcalloc`, and the only reference has just been taken.
            unsafe { ruby_xfree(first.as_ptr().cast()) };
        }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.free();
    }
}

#[api]
fn rb_alloc_tmp_buffer(vm: &mut Vm, holder: Out<Value>, bytes: i64) -> Result<*mut c_void> {
    let bytes = usize::try_from(bytes)
        .map_err(|_| vm.error(Builtin::ArgumentError, "negative buffer size (or size too big)"))?;
    vm.check_native_room(bytes)?;
    let count = bytes.div_ceil(size_of::<u64>()).max(1);
    let memory = ruby_xcalloc(count, size_of::<u64>());
    // SAFETY: the memory is new, aligned and zeroed, and only `Scratch::free` frees it.
    let scratch = Gc::internal(vm, Scratch(Cell::new(unsafe { std::slice::from_raw_parts(memory.cast(), count) })));
    unprotect(vm, scratch.into());
    holder.set(scratch.into());
    Ok(memory)
}

#[api]
fn rb_alloc_tmp_buffer_with_count(vm: &mut Vm, holder: Out<Value>, bytes: i64, _words: usize) -> Result<*mut c_void> {
    rb_alloc_tmp_buffer(vm, holder, bytes)
}

#[api]
fn rb_free_tmp_buffer(holder: Out<Value>) {
    holder.get().and_then(Value::as_record::<Scratch>).inspect(|scratch| scratch.free());
    holder.set(FALSE);
}
