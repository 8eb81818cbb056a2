//! `RBASIC`: copies of an object's flags and class, which C may write to.
//!
//! Invariant: what C has written is passed on, and the objects forgotten, before anything can collect or run Ruby code.

use super::flags::{boule_class_of, flags_of, set_flags};
use crate::prelude::*;
use crate::system::open_file;
use boule_vm::native::foreign::ARE_COPIES_LENT;
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

/// Its first two words are `struct RBasic`.
#[derive(Default)]
#[repr(C)]
struct Basic {
    flags: Cell<u64>,
    class: Cell<Value>,
    object: Cell<Value>,
    known_flags: Cell<u64>,
}

/// More than one expression uses, taken in turn.
#[derive(Default, Trace)]
struct Copies {
    #[weak]
    all: [Basic; 8],
    next: Cell<usize>,
}
record!(Copies as "copies of headers");
state!(Copies, Main);

fn pass_on(vm: &Vm, copy: &Basic) -> Result<()> {
    let changed = copy.flags.get() ^ copy.known_flags.replace(copy.flags.get());
    if changed == 0 { Ok(()) } else { set_flags(vm, copy.object.get(), changed, copy.flags.get()) }
}

/// Before flags are read.
#[inline]
pub fn pass_on_writes(vm: &Vm) -> Result<()> {
    if !ARE_COPIES_LENT.load(Relaxed) {
        return Ok(());
    }
    open_file::pass_on_changes(vm);
    vm.state::<Copies>().all.iter().try_for_each(|copy| pass_on(vm, copy))
}

/// Whenever control comes back from C.
#[inline(always)]
pub fn take_back(vm: &Vm) -> Result<()> {
    if ARE_COPIES_LENT.load(Relaxed) { take_back_lent(vm) } else { Ok(()) }
}

#[cold]
fn take_back_lent(vm: &Vm) -> Result<()> {
    let result = pass_on_writes(vm);
    ARE_COPIES_LENT.store(open_file::pass_on_changes(vm), Relaxed);
    vm.state::<Copies>().all.iter().for_each(|copy| copy.object.set(NIL));
    result
}

#[api]
fn boule_basic(vm: &Vm, object: Value) -> Result<*const Basic> {
    pass_on_writes(vm)?;
    ARE_COPIES_LENT.store(true, Relaxed);
    let (copies, flags) = (vm.state::<Copies>(), flags_of(vm, object, u64::MAX));
    let copy = &copies.all[copies.next.replace((copies.next.get() + 1) % copies.all.len())];
    copy.flags.set(flags);
    copy.known_flags.set(flags);
    copy.class.set(boule_class_of(vm, object));
    copy.object.set(object);
    Ok(copy)
}

// Makes the state now, since a marking function may be the first to ask, and must not allocate.
boule_vm::setup!(|vm| take_back_lent(vm));
