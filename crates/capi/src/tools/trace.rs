//! Trace points and event hooks, which are `TracePoint`s. An `rb_trace_arg_t` is its trace point.

use super::allocations::{NEW_OBJECT, new_point};
use crate::boundary::{Callback, Style, glue};
use crate::prelude::*;

#[api]
fn rb_tracepoint_new(vm: &mut Vm, thread: Value, events: u32, function: Function, data: u64) -> Result<Value> {
    if events == NEW_OBJECT {
        return Ok(new_point(vm, thread, function, data).into());
    }
    let body = Callback::closure(vm, function, Style::TracePoint, data);
    glue(vm, sym!("__new_trace_point"), &[thread, vm.value(events), body.into()])
}

#[api]
fn rb_tracearg_from_tracepoint(point: Value) -> Value {
    point
}

#[api(rb_thread_add_event_hook2)]
fn rb_thread_add_event_hook(vm: &mut Vm, thread: Value, function: Function, events: u32, data: Value) -> Result<Value> {
    let body = Callback::closure(vm, function, Style::EventHook, data.bits());
    glue(vm, sym!("__add_event_hook"), &[thread, vm.value(function.0.get()), data, vm.value(events), body.into()])
}

#[api]
fn rb_add_event_hook(vm: &mut Vm, function: Function, events: u32, data: Value) -> Result<Value> {
    rb_thread_add_event_hook(vm, NIL, function, events, data)
}

forward! {
    rb_remove_event_hook(function: usize) -> i32 = ".__rb_remove_event_hook";
    rb_remove_event_hook_with_data(function: usize, data) -> i32 = ".__rb_remove_event_hook";
    rb_thread_remove_event_hook(thread, function: usize) -> i32;
    rb_thread_remove_event_hook_with_data(thread, function: usize, data) -> i32 = ".__rb_thread_remove_event_hook";

    rb_tracepoint_enable(point);
    rb_tracepoint_disable(point) = "#disable";
    rb_tracepoint_enabled_p(point) = "#enabled?";
    rb_tracearg_binding(point) = "#binding";
    rb_tracearg_callee_id(point) = "#callee_id";
    rb_tracearg_defined_class(point) = "#defined_class";
    rb_tracearg_eval_script(point) = "#eval_script";
    rb_tracearg_event(point) = "#event";
    rb_tracearg_event_flag(point) -> i32;
    rb_tracearg_instruction_sequence(point) = "#instruction_sequence";
    rb_tracearg_lineno(point) = "#lineno";
    rb_tracearg_method_id(point) = "#method_id";
    rb_tracearg_parameters(point) = "#parameters";
    rb_tracearg_path(point) = "#path";
    rb_tracearg_raised_exception(point) = "#raised_exception";
    rb_tracearg_return_value(point) = "#return_value";
    rb_tracearg_self(point) = "#self";
}
