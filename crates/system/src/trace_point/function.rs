//! `set_trace_func`, the older way to trace.

use super::{Enabled, TracePoint, event_name, occurrence, set_enabled};
use crate::thread::Thread;
use boule_vm::trace::Occurrence;
use boule_vm::trace::event::*;
use boule_vm::{Builtin, Gc, NIL, Proc, Result, Value, Vm, known_class, method};

pub fn call(vm: &mut Vm, body: Proc, what: &Occurrence) -> Result<()> {
    let owner = occurrence::defined_class(vm, NIL)?.map(|owner| owner.attached().unwrap_or(owner.into()));
    let arguments = [
        vm.value(event_name(what.event).replace('_', "-")),
        vm.value(occurrence::path(vm, NIL)?),
        what.line.into(),
        vm.value(occurrence::method_id(vm, NIL)?),
        vm.value(occurrence::binding(vm, NIL)?),
        vm.value(owner),
    ];
    vm.call_block(body.into(), &arguments).map(drop)
}

fn add(vm: &mut Vm, thread: Option<Gc<Thread>>, body: Value) -> Result<Value> {
    let closure = body.as_proc().ok_or_else(|| vm.error(Builtin::TypeError, "trace_func needs to be Proc"))?;
    let events = LINE | CLASS | END | CALL | RETURN | CORE_CALL | CORE_RETURN | RAISE;
    let point = TracePoint::new(vm, vm.class(known_class!(TracePoint)), events, closure);
    (point.edit(vm).is_function, point.edit(vm).thread) = (true, thread);
    set_enabled(vm, point, true);
    Ok(body)
}

/// The call that starts tracing is reported as it returns, though it was not as it began.
fn starting(vm: &mut Vm, start: impl FnOnce(&mut Vm) -> Result<Value>) -> Result<Value> {
    let is_followed = vm.traces(CORE_CALL | CORE_RETURN);
    let body = start(vm)?;
    if is_followed { Ok(body) } else { vm.report(CORE_RETURN, body).map(|()| body) }
}

pub fn replace(vm: &mut Vm, thread: Option<Gc<Thread>>, body: Value) -> Result<Value> {
    let is_replaced = |vm: &Vm, point: Gc<TracePoint>| point.view(vm).is_function && point.view(vm).thread == thread;
    while let Some(&point) = vm.state::<Enabled>().view(vm).0.iter().find(|&&point| is_replaced(vm, point)) {
        set_enabled(vm, point, false);
    }
    body.non_nil().map_or(Ok(NIL), |body| add(vm, thread, body))
}

#[method(Kernel, "set_trace_func", module_function)]
fn set_trace_func(vm: &mut Vm, _: Value, body: Value) -> Result<Value> {
    starting(vm, |vm| replace(vm, None, body))
}

#[method(Thread, "set_trace_func")]
fn set_for_thread(vm: &mut Vm, thread: Gc<Thread>, body: Value) -> Result<Value> {
    starting(vm, |vm| replace(vm, Some(thread), body))
}

#[method(Thread, "add_trace_func")]
fn add_for_thread(vm: &mut Vm, thread: Gc<Thread>, body: Value) -> Result<Value> {
    starting(vm, |vm| add(vm, Some(thread), body))
}
