//! Extensions and the collector: what C marks, what it keeps, and when its memory is freed.

mod allocate;
pub mod data;
mod roots;
mod unprotected;

pub use allocate::{ruby_xfree, ruby_xmalloc, ruby_xrealloc};
pub use roots::{keep_forever, keep_while_lent, rb_gc_register_address, registered_variables};
pub use unprotected::{rb_gc_writebarrier_unprotect, unprotect};

use crate::prelude::*;
use boule_vm::{Collection, ExtensionHooks, Visitor};
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering::Relaxed};

pub static HOOKS: ExtensionHooks = ExtensionHooks {
    before_collection: |vm| {
        IS_COLLECTING.store(true, Relaxed);
        unprotected::remember_all(vm);
    },
    purge_weak: |vm, purge| {
        unprotected::purge(vm, purge);
        if matches!(purge.scope, boule_vm::object::Scope::Old { .. }) {
            allocate::forget_growth(vm);
        }
    },
    after_collection: |vm| {
        data::free_at_once(vm);
        IS_COLLECTING.store(false, Relaxed);
        allocate::count_growth(vm);
        vm.recount_outside_bytes();
    },
    allocated: crate::tools::allocations::note,
    leave_native: crate::tools::frames::take_sample_after_native,
    serve: |vm| {
        data::free_deferred(vm)?;
        crate::tools::allocations::deliver(vm)?;
        crate::tools::jobs::run_triggered(vm)
    },
    may_share: data::may_share,
    finish: |vm| {
        data::free_all(vm);
        crate::system::process::run_last_functions(vm);
    },
};

static IS_COLLECTING: AtomicBool = AtomicBool::new(false);
/// The visitor that C's marking goes to, or null. Only one thread at a time runs marking functions.
static VISITOR: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());

pub fn is_collecting() -> bool {
    IS_COLLECTING.load(Relaxed)
}

#[api]
fn rb_during_gc() -> i32 {
    is_collecting().into()
}

/// Runs a marking function of an extension's.
fn mark_with(visitor: &mut Visitor<'_, '_>, mark: impl FnOnce()) {
    Vm::as_lock_holder(|| {
        let outer = (VISITOR.swap(std::ptr::from_mut(visitor).cast(), Relaxed), IS_COLLECTING.swap(true, Relaxed));
        mark();
        VISITOR.store(outer.0, Relaxed);
        IS_COLLECTING.store(outer.1, Relaxed);
    });
}

/// Every kind of mark pins, and none trusts its word: collections come much oftener than in CRuby, and so meet more
/// structures that are half filled in.
#[api(rb_gc_mark_maybe, rb_gc_mark_movable)]
pub fn rb_gc_mark(word: u64) {
    // SAFETY: `mark_with` has lent it, and is waiting for the C code that is calling.
    if let Some(visitor) = unsafe { VISITOR.load(Relaxed).cast::<Visitor<'_, '_>>().as_mut() } {
        visitor.visit_word(word);
    }
}

#[api]
unsafe fn rb_gc_mark_and_move(place: *const u64) {
    // SAFETY: it is the address of a `VALUE`.
    rb_gc_mark(unsafe { *place });
}

#[api]
unsafe fn rb_gc_mark_locations(start: *const u64, end: *const u64) {
    let count = end.addr().saturating_sub(start.addr()) / size_of::<u64>();
    // SAFETY: these are the ends of an array.
    (0..count).for_each(|index| rb_gc_mark(unsafe { *start.add(index) }));
}

#[api]
fn rb_gc_location(value: Value) -> Value {
    value
}

#[api]
fn rb_gc_writebarrier(vm: &Vm, owner: Value, _stored: u64) {
    vm.note_foreign_write(owner);
}

#[api]
fn rb_gc(vm: &mut Vm) {
    if !vm.gc().disabled.get() && !is_collecting() {
        vm.collect(Collection::Major);
    }
}

#[api]
fn rb_gc_count(vm: &Vm) -> u64 {
    boule_core::memory::gc::collections(vm)
}

#[api]
fn rb_gc_stat(vm: &mut Vm, key_or_table: Value) -> Result<i64> {
    Ok(boule_gc_stat(vm, key_or_table)?.as_fixnum().unwrap_or(0))
}

/// The key `state`, and its values while collecting and otherwise.
fn state_symbols() -> [Value; 3] {
    [sym!("state"), sym!("marking"), sym!("none")].map(Value::from)
}

// A signal handler must not be the first to ask for them.
boule_vm::setup!(|_| {
    state_symbols();
    Ok(())
});

/// Profilers ask for the state from a signal handler, on any thread.
#[api]
fn rb_gc_latest_gc_info(key_or_table: Value) -> Value {
    let [key, marking, idle] = state_symbols();
    if key_or_table == key {
        return if is_collecting() { marking } else { idle };
    }
    crate::boundary::enter(|vm| crate::boundary::safepoint(vm).and_then(|()| boule_gc_latest_info(vm, key_or_table)))
}

#[api]
fn rb_gc_copy_finalizer(vm: &Vm, copy: Value, original: Value) {
    boule_core::memory::object_space::copy_finalizers(vm, original, copy);
}

#[api]
fn rb_memerror(vm: &Vm) -> Unwind {
    vm.no_memory()
}

forward! {
    rb_gc_start() = "GC.start";
    rb_gc_enable() = "GC.enable";
    rb_gc_disable() = "GC.disable";
    boule_gc_stat(key_or_table) = "GC.stat";
    boule_gc_latest_info(key_or_table) = "GC.latest_gc_info";
    rb_define_finalizer(object, finalizer) = "ObjectSpace.define_finalizer";
    rb_undefine_finalizer(object) = "ObjectSpace.undefine_finalizer";
}
