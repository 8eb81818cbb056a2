//! Finalizers. A collection only queues those of the dead, and interrupts the program so that they are run.

use super::weak_table::WeakTable;
use crate::memory::gc;
use crate::protocol::caller::expect_block;
use boule_vm::call::BoundMethod;
use boule_vm::frame::ProcBody;
use boule_vm::{Block, Builtin, Interrupt, Proc, Purge, Result, Rooted, Trace, Value, Vm, method, record, state, sym};
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

/// A callable, and the id of the object that it is for.
pub type Finalizer = (Value, Value);

/// The cells let a collection change it without firing the write barrier.
#[derive(Default, Trace)]
pub struct Finalizers {
    waiting: RefCell<WeakTable<Vec<Finalizer>>>,
    due: RefCell<VecDeque<Finalizer>>,
    /// The number of the latest collection that made any due.
    found_by: Cell<Option<u64>>,
}

impl Finalizers {
    pub(super) fn is_empty(&self) -> bool {
        !self.any_due() && self.waiting.borrow().entries().is_empty()
    }

    pub fn any_due(&self) -> bool {
        !self.due.borrow().is_empty()
    }

    pub fn take_due(&self) -> Option<Finalizer> {
        self.due.borrow_mut().pop_front()
    }

    /// Makes those of the living due too.
    pub fn make_all_due(&self) {
        let waiting = self.waiting.take();
        self.due.borrow_mut().extend(waiting.entries().values().flatten());
    }
}

record!(Finalizers as "finalizers");
state!(Finalizers, Realm);

pub fn bequeath(vm: &Vm, heir: &Vm) {
    let (own, theirs) = (vm.state::<Finalizers>(), heir.state::<Finalizers>().for_writing(heir));
    for (&object, list) in own.waiting.take().entries() {
        let known = theirs.waiting.borrow().entries().get(&object).cloned().unwrap_or_default();
        theirs.waiting.borrow_mut().insert(object, [known, list.clone()].concat());
    }
    theirs.due.borrow_mut().extend(own.due.take());
    heir.interrupts().request(Interrupt::External);
}

pub fn purge(vm: &Vm, purge: Purge<'_>) {
    let Some(finalizers) = vm.existing_state::<Finalizers>() else { return };
    finalizers.waiting.borrow_mut().purge(purge, |_, survivor, list| {
        if survivor.is_none() {
            finalizers.due.borrow_mut().extend(list.drain(..));
            // The collection in progress is not yet counted.
            finalizers.found_by.set(Some(gc::collections(vm) + 1));
            vm.interrupts().request(Interrupt::External);
        }
        true
    });
}

pub fn latest_collection_found_finalizers(vm: &Vm) -> bool {
    vm.existing_state::<Finalizers>().is_some_and(|own| own.found_by.get() == Some(gc::collections(vm)))
}

fn receiver_of(callable: Value) -> Option<Value> {
    match callable.as_proc().map(Proc::body) {
        Some(ProcBody::Callable(target)) => receiver_of(target),
        Some(ProcBody::Block { env, .. }) => Some(env.frame().receiver()),
        _ => callable.as_record::<BoundMethod>().map(|method| method.receiver),
    }
}

#[method(ObjectSpace, "define_finalizer", module_function)]
fn define(vm: &mut Vm, _: Value, object: Value, callable: Option<Value>, block: Block) -> Result<[Value; 2]> {
    if object.is_immediate() {
        let message = format!("cannot define finalizer for {}", vm.class_name_of(object));
        return Err(vm.error(Builtin::ArgumentError, message));
    }
    vm.check_frozen(object)?;
    let callable = callable.map_or_else(|| expect_block(vm, block).map(Value::from), Ok)?;
    if !vm.responds_to(callable, sym!("call"), true)? {
        let message = format!("wrong type argument {} (should be callable)", vm.shown_class_of(callable)?);
        return Err(vm.error(Builtin::ArgumentError, message));
    }
    if receiver_of(callable) == Some(object) {
        vm.warn("finalizer references object to be finalized")?;
    }
    let finalizers = vm.state::<Finalizers>();
    let list = || finalizers.waiting.borrow().entries().get(&object).cloned().unwrap_or_default();
    for (known, _) in Rooted::new(vm, list()).iter() {
        if vm.equal(known, callable)? {
            return Ok([0.into(), known]);
        }
    }
    let list = [list(), vec![(callable, vm.object_id(object))]].concat();
    finalizers.for_writing(vm).waiting.borrow_mut().insert(object, list);
    Ok([0.into(), callable])
}

/// For `dup` and `clone`.
pub fn copy_finalizers(vm: &Vm, original: Value, copy: Value) {
    // A finalizer is told the object's id, so one without an id has none.
    if !original.as_object().is_some_and(|object| object.header().has(boule_vm::value::Header::HAS_EXTRAS)) {
        return;
    }
    let finalizers = vm.state::<Finalizers>();
    let known = finalizers.waiting.borrow().entries().get(&original).cloned();
    if let Some(known) = known {
        let list = known.into_iter().map(|(callable, _)| (callable, vm.object_id(copy))).collect();
        finalizers.for_writing(vm).waiting.borrow_mut().insert(copy, list);
    }
}

#[method(ObjectSpace, "undefine_finalizer", module_function)]
fn undefine(vm: &Vm, _: Value, object: Value) -> Result<Value> {
    vm.check_frozen(object)?;
    vm.state::<Finalizers>().waiting.borrow_mut().remove(object);
    Ok(object)
}
