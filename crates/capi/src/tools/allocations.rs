//! `RUBY_INTERNAL_EVENT_NEWOBJ`.
//!
//! C cannot be called while an object is half made. So each waits, with the stack that made it, until the next safepoint,
//! and what C then asks about the event or the stack is answered from that.

use crate::boundary::call_in;
use crate::prelude::*;
use boule_system::thread;
use boule_vm::backtrace::{Backtrace, Location};
use boule_vm::collector::AllocationWatcher;
use boule_vm::{Interrupt, class, method};
use std::collections::VecDeque;

pub const NEW_OBJECT: u32 = 0x10_0000;

class!(Boule::Extensions::AllocationTrace < Object, allocator = none);

#[derive(Trace)]
pub struct Point {
    #[plain]
    function: Function,
    /// It may or may not be a value. As in CRuby, C must keep it alive.
    data: u64,
    /// Or nil, for all.
    thread: Value,
}
record!(Point as "trace of allocations");

#[derive(Clone, Trace)]
struct Event {
    object: Value,
    thread: Value,
    stack: Vec<Location>,
}

#[derive(Default, Trace)]
struct Traces {
    enabled: Vec<Gc<Point>>,
    waiting: VecDeque<Event>,
    /// What C allocates meanwhile is no event.
    delivering: Option<Event>,
}
record!(mut Traces as "traces of allocations");
state!(Traces, Main);

pub fn new_point(vm: &Vm, thread: Value, function: Function, data: u64) -> Gc<Point> {
    let thread = if thread.is_truthy() { thread } else { NIL };
    Gc::new(vm, vm.class(known_class!(Boule::Extensions::AllocationTrace)), Point { function, data, thread })
}

/// The object is not yet filled in, so nothing here may read it or allocate.
pub fn note(vm: &Vm, object: Value) {
    let traces = vm.state::<Traces>();
    if traces.view(vm).delivering.is_none() {
        let stack = Backtrace::from_frame(vm.current_frame(), usize::MAX).0;
        traces.edit(vm).waiting.push_back(Event { object, thread: thread::current(vm).into(), stack });
        vm.interrupts().request(Interrupt::External);
    }
}

pub fn deliver(vm: &mut Vm) -> Result<()> {
    let traces = vm.state::<Traces>();
    while traces.view(vm).delivering.is_none()
        && let Some(event) = traces.edit(vm).waiting.pop_front()
    {
        if event.object.class_id() == 0 {
            continue;
        }
        let is_wanted = |point: &Gc<Point>| point.thread.is_nil() || point.thread == event.thread;
        let points = boule_vm::Rooted::new(vm, traces.view(vm).enabled.iter().copied().filter(is_wanted));
        traces.edit(vm).delivering = Some(event);
        let call = |point: Gc<Point>| call_in(vm, Scope::NONE, point.function, [point.value().bits(), point.data]);
        let result = points.iter().map(call).try_for_each(|result| result.map(drop));
        traces.edit(vm).delivering = None;
        result?;
    }
    Ok(())
}

/// While C is being told of an object: the stack that made it.
pub fn stack_of_event(vm: &Vm) -> Option<Backtrace> {
    vm.state::<Traces>().view(vm).delivering.as_ref().map(|event| Backtrace(event.stack.clone()))
}

fn switch(vm: &mut Vm, point: Gc<Point>, is_on: bool) -> Result<bool> {
    deliver(vm)?;
    let (was_on, traces) = (is_enabled(vm, point), vm.state::<Traces>());
    traces.edit(vm).enabled.retain(|&other| other != point);
    traces.edit(vm).enabled.extend(is_on.then_some(point));
    vm.trace_allocations(AllocationWatcher::Extension, !traces.view(vm).enabled.is_empty());
    Ok(was_on)
}

#[method(Boule::Extensions::AllocationTrace, "enable")]
fn enable(vm: &mut Vm, point: Gc<Point>) -> Result<bool> {
    switch(vm, point, true)
}

#[method(Boule::Extensions::AllocationTrace, "disable")]
fn disable(vm: &mut Vm, point: Gc<Point>) -> Result<bool> {
    switch(vm, point, false)
}

#[method(Boule::Extensions::AllocationTrace, "enabled?")]
fn is_enabled(vm: &Vm, point: Gc<Point>) -> bool {
    vm.state::<Traces>().view(vm).enabled.contains(&point)
}

fn about_event<T>(vm: &Vm, read: impl FnOnce(&Event) -> T) -> Result<T> {
    let answer = vm.state::<Traces>().view(vm).delivering.as_ref().map(read);
    answer.ok_or_else(|| vm.error(Builtin::RuntimeError, "access from outside"))
}

fn place(vm: &Vm) -> Result<Option<Location>> {
    about_event(vm, |event| event.stack.first().copied())
}

#[api]
fn rb_tracearg_object(vm: &Vm) -> Result<Value> {
    about_event(vm, |event| event.object)
}

#[method(Boule::Extensions::AllocationTrace, "event")]
fn event(_: &Vm, _: Value) -> Symbol {
    sym!("unknown")
}

#[method(Boule::Extensions::AllocationTrace, "path")]
fn path(vm: &Vm, _: Value) -> Result<Option<String>> {
    Ok(place(vm)?.map(|place| place.file().to_string()))
}

#[method(Boule::Extensions::AllocationTrace, "lineno")]
fn line(vm: &Vm, _: Value) -> Result<i32> {
    Ok(place(vm)?.map_or(0, |place| place.line()))
}

#[method(Boule::Extensions::AllocationTrace, "method_id", "callee_id")]
fn method_name(vm: &Vm, _: Value) -> Result<Option<Symbol>> {
    Ok(place(vm)?.and_then(|place| place.method).map(|method| method.name))
}

#[method(Boule::Extensions::AllocationTrace, "defined_class")]
fn owner(vm: &Vm, _: Value) -> Result<Option<Class>> {
    Ok(place(vm)?.and_then(|place| place.method).map(|method| method.owner))
}
