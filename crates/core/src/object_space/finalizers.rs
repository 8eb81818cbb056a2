//! Finalizers. A collection only queues those of the dead; they run at the next safepoint, or at exit.

use super::weak_table::{Purge, WeakTable};
use crate::exception::report::report;
use crate::thread::{self, Thread};
use boule_vm::call::BoundMethod;
use boule_vm::object::ProcBody;
use boule_vm::{
    Array, Block, Builtin, Gc, Interrupt, Proc, Record, Result, Trace, Value, Visitor, Vm, method, setup, sym,
};
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

/// A callable, and the id of the object that it is for.
type Finalizer = (Value, Value);

/// The cells let a collection change it without firing the write barrier.
#[derive(Default)]
struct Finalizers {
    waiting: RefCell<WeakTable<Vec<Finalizer>>>,
    due: RefCell<VecDeque<Finalizer>>,
    /// The number of the latest collection that made any due.
    found_by: Cell<Option<u64>>,
    /// The thread that is running them: one finalizer does not interrupt another.
    runner: Option<Gc<Thread>>,
}

impl Record for Finalizers {
    const NAME: &'static str = "finalizers";
}

impl Trace for Finalizers {
    fn trace(&self, visitor: &mut Visitor<'_, '_>) {
        visitor.visit(self.waiting.borrow().entries());
        visitor.visit(&*self.due.borrow());
        visitor.visit(&self.runner);
    }
}

setup!(|vm| {
    // Made now, because a collection must not allocate.
    vm.state::<Finalizers>();
    Ok(())
});

pub fn purge(vm: &Vm, purge: Purge<'_>) {
    let finalizers = vm.state::<Finalizers>();
    finalizers.waiting.borrow_mut().purge(purge, |_, survivor, list| {
        if survivor.is_none() {
            finalizers.due.borrow_mut().extend(list.drain(..));
            // The collection in progress is not yet counted.
            finalizers.found_by.set(Some(crate::gc::collections(vm) + 1));
            vm.interrupts().request(Interrupt::External);
        }
        true
    });
}

pub fn latest_collection_found_finalizers(vm: &Vm) -> bool {
    vm.state::<Finalizers>().found_by.get() == Some(crate::gc::collections(vm))
}

fn call(vm: &mut Vm, (callable, id): Finalizer) -> Result<()> {
    let Err(unwind) = vm.send(callable, sym!("call"), &[id]) else { return Ok(()) };
    let exception = vm.rescue(vm.class(Builtin::Exception)).ok_or(unwind)?;
    if !vm.is_silent() {
        let shown = vm.inspect_text(callable)?;
        vm.warn(format!("Exception in finalizer {shown}"))?;
        report(vm, exception);
    }
    Ok(())
}

fn drain(vm: &mut Vm) -> Result<()> {
    let finalizers = vm.state::<Finalizers>();
    std::iter::from_fn(|| finalizers.due.borrow_mut().pop_front()).try_for_each(|finalizer| call(vm, finalizer))
}

pub fn run_due_finalizers(vm: &mut Vm) -> Result<()> {
    let finalizers = vm.state::<Finalizers>();
    if finalizers.due.borrow().is_empty() || finalizers.runner.is_some_and(|runner| runner.is_alive()) {
        return Ok(());
    }
    finalizers.edit(vm).runner = Some(thread::current(vm));
    // What a finalizer raises is only reported, so a signal or a timeout must wait until they are over.
    let result = thread::uninterrupted(vm, drain);
    finalizers.edit(vm).runner = None;
    result.and_then(|()| vm.poll())
}

/// Runs the finalizers of the living too, and any that those define.
pub fn run_all_finalizers(vm: &mut Vm) {
    let finalizers = vm.state::<Finalizers>();
    finalizers.edit(vm).runner = Some(thread::current(vm));
    loop {
        let waiting = finalizers.waiting.take();
        finalizers.due.borrow_mut().extend(waiting.entries().values().flatten());
        if finalizers.due.borrow().is_empty() {
            return;
        }
        // The program is over, so a jump out of a finalizer has nowhere to go.
        let _ = thread::uninterrupted(vm, drain);
    }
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
    let callable = callable.map_or_else(|| crate::callable::expect_block(vm, block).map(Value::from), Ok)?;
    if !vm.responds_to(callable, sym!("call"), true)? {
        let message = format!("wrong type argument {} (should be callable)", vm.class_name_of(callable));
        return Err(vm.error(Builtin::ArgumentError, message));
    }
    if receiver_of(callable) == Some(object) {
        vm.warn("finalizer references object to be finalized")?;
    }
    let finalizers = vm.state::<Finalizers>();
    let list = || finalizers.waiting.borrow().entries().get(&object).cloned().unwrap_or_default();
    let known: Vec<Value> = list().into_iter().map(|(known, _)| known).collect();
    for known in Array::from_slice(vm, &known).iter() {
        if vm.equal(known, callable)? {
            return Ok([0.into(), known]);
        }
    }
    let list = [list(), vec![(callable, vm.object_id(object))]].concat();
    finalizers.edit(vm).waiting.get_mut().insert(object, list);
    Ok([0.into(), callable])
}

/// For `dup` and `clone`.
pub fn copy_finalizers(vm: &Vm, original: Value, copy: Value) {
    // A finalizer is told the object's id, so one without an id has none.
    if !original.as_object().is_some_and(|object| object.header().has(boule_vm::object::Header::HAS_EXTRAS)) {
        return;
    }
    let finalizers = vm.state::<Finalizers>();
    let known = finalizers.waiting.borrow().entries().get(&original).cloned();
    if let Some(known) = known {
        let list = known.into_iter().map(|(callable, _)| (callable, vm.object_id(copy))).collect();
        finalizers.edit(vm).waiting.get_mut().insert(copy, list);
    }
}

#[method(ObjectSpace, "undefine_finalizer", module_function)]
fn undefine(vm: &Vm, _: Value, object: Value) -> Result<Value> {
    vm.check_frozen(object)?;
    vm.state::<Finalizers>().waiting.borrow_mut().remove(object);
    Ok(object)
}
