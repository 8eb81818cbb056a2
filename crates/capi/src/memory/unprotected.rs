//! The objects that C writes to without a barrier. Every minor collection traces the old ones again.

use crate::boundary::has_c_run;
use crate::prelude::*;
use boule_vm::{Purge, object};
use rustc_hash::FxHashSet;
use std::cell::RefCell;

/// Weak.
#[derive(Default)]
struct Lists {
    young: Vec<Value>,
    old: Vec<Value>,
    /// Those that C has asked for by name, as it may any number of times.
    asked: FxHashSet<Value>,
    /// The number of the last major marking.
    purged: u64,
}

#[derive(Default, Trace)]
struct Unprotected(#[weak] RefCell<Lists>);
record!(Unprotected as "unprotected objects");
state!(Unprotected, Main);

/// For an object that is not listed yet.
pub fn unprotect(vm: &Vm, object: Value) {
    vm.note_foreign_write(object);
    vm.state::<Unprotected>().0.borrow_mut().young.push(object);
}

#[api]
pub fn rb_gc_writebarrier_unprotect(vm: &Vm, object: Value) {
    if !object.is_immediate() && vm.state::<Unprotected>().0.borrow_mut().asked.insert(object) {
        unprotect(vm, object);
    }
}

pub(super) fn remember_all(vm: &Vm) {
    let state = vm.state::<Unprotected>();
    let lists = state.0.borrow();
    let old = if has_c_run() { &lists.old[..] } else { &[] };
    // One that is listed as young may have been made old by being shown to another Ractor.
    let young = if vm.has_ractors() { &lists.young[..] } else { &[] };
    old.iter().chain(young).for_each(|&object| vm.note_foreign_write(object));
    vm.set_unprotected_count(old.len());
}

/// Each minor collection goes through the old list, so there is nothing to gain by purging it in slices.
pub(super) fn purge(vm: &Vm, Purge { survivor, scope }: Purge<'_>) {
    let state = vm.state::<Unprotected>();
    let Lists { young, old, asked, purged } = &mut *state.0.borrow_mut();
    let has_old_changed = match scope {
        object::Scope::Young => false,
        object::Scope::Old { number, .. } => std::mem::replace(purged, number) != number,
        object::Scope::Moved => true,
    };
    if has_old_changed {
        *old = old.iter().chain(&*young).filter_map(|&object| survivor(object)).collect();
        *asked = asked.iter().filter_map(|&object| survivor(object)).collect();
        young.clear();
    }
    for object in young.drain(..) {
        match survivor(object) {
            Some(object) => old.push(object),
            None => drop(asked.remove(&object)),
        }
    }
}
