//! The objects and variables that extensions have registered.

use crate::prelude::*;
use boule_vm::Visitor;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default, Trace)]
struct Objects(FxHashSet<Value>);
record!(mut Objects as "objects of extensions");
state!(Objects, Main);

/// Each address of a variable, and how many times it is registered.
#[derive(Default)]
struct Variables(FxHashMap<*const u64, usize>);
record!(mut Variables as "variables of extensions");
state!(Variables, Main);

impl Trace for Variables {
    fn trace(&self, visitor: &mut Visitor<'_, '_>) {
        // SAFETY: an extension unregisters a variable before it frees it.
        self.0.keys().for_each(|&variable| visitor.visit_word(unsafe { variable.read_volatile() }));
    }
}

/// The objects whose memory is lent through a view, and how many times each.
#[derive(Default, Trace)]
struct Lent(FxHashMap<Value, usize>);
record!(mut Lent as "lent objects");
state!(Lent, Main);

boule_vm::setup!(|vm| {
    super::unprotect(vm, registered_variables(vm));
    Ok(())
});

/// The object that stands for them all, to the write barrier.
pub fn registered_variables(vm: &Vm) -> Value {
    vm.state::<Variables>().into()
}

fn tally<K: Eq + std::hash::Hash>(counts: &mut FxHashMap<K, usize>, key: K, is_added: bool) {
    let count = counts.remove(&key).unwrap_or(0).saturating_add_signed(if is_added { 1 } else { -1 });
    if count > 0 {
        counts.insert(key, count);
    }
}

pub fn keep_while_lent(vm: &Vm, object: Value, is_lent: bool) {
    tally(&mut vm.state::<Lent>().edit(vm).0, object, is_lent);
}

/// It never dies or moves.
pub fn keep_forever(vm: &Vm, value: Value) -> Value {
    if !vm.state::<Objects>().view(vm).0.contains(&value) {
        vm.state::<Objects>().edit(vm).0.insert(value);
    }
    value
}

#[api]
fn rb_gc_register_mark_object(vm: &Vm, value: Value) {
    keep_forever(vm, value);
}

#[api(rb_global_variable)]
pub fn rb_gc_register_address(vm: &Vm, variable: *const u64) {
    if !variable.is_null() {
        tally(&mut vm.state::<Variables>().edit(vm).0, variable, true);
    }
}

#[api]
pub fn rb_gc_unregister_address(vm: &Vm, variable: *const u64) {
    tally(&mut vm.state::<Variables>().edit(vm).0, variable, false);
}
