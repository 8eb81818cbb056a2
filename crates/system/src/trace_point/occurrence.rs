//! The event that a `TracePoint`'s block is being told of. Nothing is reported while there is one.

use super::{TracePoint, event_name, is_enabled};
use boule_core::objects::binding::Binding;
use boule_core::objects::callable::parameters::{self, Parameter};
use boule_vm::frame::Frame;
use boule_vm::trace::event::*;
use boule_vm::trace::{Events, Occurrence};
use boule_vm::{Block, Builtin, Class, Gc, NIL, Result, Symbol, Trace, Value, Vm, method, record, sym};

/// Its frame and objects are alive on the stack below.
#[derive(Trace)]
struct Current(#[weak] Occurrence);
record!(Current as "trace event");

pub fn current(vm: &Vm) -> Option<Occurrence> {
    vm.field(vm.context().owner(), sym!("@__trace_event")).as_record::<Current>().map(|current| current.0)
}

pub fn during<T>(vm: &mut Vm, occurrence: Option<Occurrence>, body: impl FnOnce(&mut Vm) -> Result<T>) -> Result<T> {
    let (fiber, name) = (vm.context().owner(), sym!("@__trace_event"));
    let outer = vm.field(fiber, name);
    vm.force_field(fiber, name, vm.value(occurrence.map(|occurrence| Gc::internal(vm, Current(occurrence)))));
    let result = body(vm);
    vm.force_field(fiber, name, outer);
    std::hint::black_box(occurrence);
    result
}

fn expect(vm: &Vm, events: Events) -> Result<Occurrence> {
    let occurrence = current(vm).ok_or_else(|| vm.error(Builtin::RuntimeError, "access from outside"))?;
    Some(occurrence)
        .filter(|occurrence| occurrence.event & events != 0)
        .ok_or_else(|| vm.error(Builtin::RuntimeError, "not supported by this event"))
}

#[method(TracePoint, "allow_reentry", singleton)]
fn allow_reentry(vm: &mut Vm, _: Value, block: Block) -> Result<Value> {
    current(vm).ok_or_else(|| vm.error(Builtin::RuntimeError, "No need to allow reentrance."))?;
    if !block.is_given() {
        return Err(vm.error(Builtin::ArgumentError, "no block given"));
    }
    during(vm, None, |vm| vm.call_block(block, &[]))
}

#[method(TracePoint, "event")]
fn event(vm: &Vm, _: Value) -> Result<Symbol> {
    Ok(Symbol::new(event_name(expect(vm, Events::MAX)?.event)))
}

#[method(TracePoint, "lineno")]
fn line(vm: &Vm, _: Value) -> Result<i32> {
    Ok(expect(vm, Events::MAX)?.line)
}

#[method(TracePoint, "path")]
pub fn path(vm: &Vm, _: Value) -> Result<Option<String>> {
    Ok(expect(vm, Events::MAX)?.frame.and_then(|frame| frame.ruby_code()).map(|code| code.unit.file().to_owned()))
}

#[method(TracePoint, "self")]
fn traced_receiver(vm: &Vm, _: Value) -> Result<Value> {
    Ok(expect(vm, Events::MAX)?.receiver)
}

#[method(TracePoint, "method_id")]
pub fn method_id(vm: &Vm, _: Value) -> Result<Option<Symbol>> {
    let original =
        |entry: Gc<boule_vm::class::Entry>| entry.method.map(|method| method.name).filter(|name| !name.is_hidden());
    Ok(expect(vm, Events::MAX)?.entry.map(|entry| original(entry).unwrap_or(entry.name)))
}

#[method(TracePoint, "callee_id")]
fn callee_id(vm: &Vm, _: Value) -> Result<Option<Symbol>> {
    Ok(expect(vm, Events::MAX)?.entry.map(|entry| entry.name))
}

#[method(TracePoint, "defined_class")]
pub fn defined_class(vm: &Vm, _: Value) -> Result<Option<Class>> {
    Ok(expect(vm, Events::MAX)?.entry.and_then(|entry| entry.method).map(|method| method.owner))
}

#[method(TracePoint, "binding")]
pub fn binding(vm: &Vm, _: Value) -> Result<Option<Gc<Binding>>> {
    let (occurrence, file) = (expect(vm, Events::MAX)?, path(vm, NIL)?.unwrap_or_default());
    let frame = occurrence.frame.filter(|_| occurrence.event & (CORE_CALL | CORE_RETURN) == 0);
    Ok(frame.map(|frame| Binding::of(vm, vm.capture(frame), &file, occurrence.line)))
}

#[method(TracePoint, "parameters")]
fn parameters(vm: &Vm, _: Value) -> Result<Vec<Parameter>> {
    let occurrence = expect(vm, CALL | RETURN | BLOCK_CALL | BLOCK_RETURN | CORE_CALL | CORE_RETURN)?;
    let block = occurrence.frame.filter(|_| occurrence.event & (BLOCK_CALL | BLOCK_RETURN) != 0);
    Ok(match block.and_then(|frame| Some((frame.ruby_code()?, frame.is(Frame::LAMBDA)))) {
        Some((code, is_lambda)) => parameters::of_code(code, is_lambda),
        None => parameters::of_method(vm, occurrence.entry.and_then(|entry| entry.method)),
    })
}

#[method(TracePoint, "return_value")]
fn return_value(vm: &Vm, _: Value) -> Result<Value> {
    Ok(expect(vm, RETURN | BLOCK_RETURN | CORE_RETURN)?.value)
}

#[method(TracePoint, "raised_exception")]
fn raised_exception(vm: &Vm, _: Value) -> Result<Value> {
    Ok(expect(vm, RAISE | RESCUE)?.value)
}

/// The instruction sequence, and the source if it was evaluated.
fn compiled_script(vm: &Vm) -> Result<[Value; 2]> {
    let parts = expect(vm, SCRIPT_COMPILED)?.value.as_array();
    Ok([0, 1].map(|index| parts.and_then(|parts| parts.get(index)).unwrap_or(NIL)))
}

#[method(TracePoint, "eval_script")]
fn eval_script(vm: &Vm, _: Value) -> Result<Value> {
    compiled_script(vm).map(|[_, source]| source)
}

#[method(TracePoint, "instruction_sequence")]
fn instruction_sequence(vm: &Vm, _: Value) -> Result<Value> {
    compiled_script(vm).map(|[sequence, _]| sequence)
}

#[method(TracePoint, "inspect")]
fn inspect(vm: &mut Vm, point: Gc<TracePoint>) -> Result<String> {
    let Some(Occurrence { event, line, .. }) = current(vm) else {
        return Ok(format!("#<TracePoint:{}>", if is_enabled(vm, point) { "enabled" } else { "disabled" }));
    };
    let place = format!("{}:{line}", path(vm, NIL)?.unwrap_or_default());
    let details = match (event, method_id(vm, NIL)?) {
        (THREAD_BEGIN | THREAD_END, _) => vm.inspect_text(traced_receiver(vm, NIL)?)?,
        (CALL | RETURN | CORE_CALL | CORE_RETURN, Some(name)) => format!("'{name}' {place}"),
        (LINE, Some(name)) => format!("{place} in '{name}'"),
        _ => place,
    };
    Ok(format!("#<TracePoint:{} {details}>", event_name(event)))
}
