//! Stopping what unwinds: `rb_protect`, `rb_rescue`, `rb_ensure`, `catch`, and guards against recursion.
//!
//! What a function returns is passed on untouched: extensions use it for pointers as well as values.

use super::call::rb_frame_this_func;
use crate::boundary::enter;
use crate::objects::symbol::named;
use crate::prelude::*;
use boule_vm::Cause;

/// Keeps what stopped `result` for `rb_errinfo` and `rb_jump_tag`, and tells C its kind by CRuby's number.
pub fn catch(vm: &Vm, result: Result<Value>, state: &Out<i32>) -> Value {
    state.set(result.as_ref().map_or_else(|_| tag_of(vm.cause()), |_| 0));
    result.unwrap_or_else(|_| {
        vm.set_caught(vm.held_cause());
        NIL
    })
}

fn tag_of(cause: Cause) -> i32 {
    match cause {
        Cause::Return { .. } => 1,
        Cause::Break { .. } => 2,
        Cause::Exception(_) => 6,
        Cause::Throw { .. } => 7,
        Cause::Kill | Cause::NeedsFrame => 8,
    }
}

/// It is no safepoint before its call, since a failure there could not be caught.
#[api]
fn rb_protect(function: Function, argument: u64, state: Out<i32>) -> u64 {
    enter(|vm| {
        let result = call_within(vm, function, [argument]);
        let word = *result.as_ref().unwrap_or(&NIL.bits());
        catch(vm, result.map(|_| NIL), &state);
        Ok(word)
    })
}

#[api]
fn rb_jump_tag(vm: &Vm, state: i32) -> Unwind {
    match vm.caught().non_nil().filter(|_| state != 0) {
        Some(held) => vm.rethrow(held),
        None => vm.error(Builtin::LocalJumpError, format!("unknown exception: {state}")),
    }
}

#[api]
fn rb_errinfo(vm: &Vm) -> Value {
    Some(vm.caught()).filter(|held| held.as_record::<Cause>().is_none()).unwrap_or(NIL)
}

#[api]
fn rb_set_errinfo(vm: &Vm, exception: Value) -> Result<()> {
    if !exception.is_nil() && !vm.is_a(exception, vm.class(Builtin::Exception)) {
        return Err(vm.error(Builtin::TypeError, "assigning non-exception to $!"));
    }
    vm.set_caught(exception);
    Ok(())
}

/// Calls a function with `held` as what has been caught.
fn call_holding(vm: &mut Vm, held: Value, function: Function, words: [u64; 2]) -> Result<u64> {
    let before = vm.caught();
    vm.set_caught(held);
    let result = call_within(vm, function, words);
    vm.set_caught(before);
    result
}

fn rescue(
    vm: &mut Vm,
    body: Function,
    argument: u64,
    handler: Option<Function>,
    data: u64,
    classes: &[Value],
) -> Result<u64> {
    let before = vm.caught();
    let unwind = match call_within(vm, body, [argument]) {
        Ok(result) => return Ok(result),
        Err(unwind) => unwind,
    };
    let Cause::Exception(exception) = vm.cause() else { return Err(unwind) };
    for &class in classes {
        if vm.convert::<Class>(class).map(|class| vm.is_a(exception, class))? {
            vm.set_caught(before);
            return handler
                .map_or(Ok(NIL.bits()), |handler| call_holding(vm, exception, handler, [data, exception.bits()]));
        }
    }
    Err(unwind)
}

#[api]
fn rb_rescue(vm: &mut Vm, body: Function, argument: u64, handler: Option<Function>, data: u64) -> Result<u64> {
    rescue(vm, body, argument, handler, data, &[vm.class(Builtin::StandardError).into()])
}

#[api]
fn boule_rescue(
    vm: &mut Vm,
    body: Function,
    argument: u64,
    handler: Option<Function>,
    data: u64,
    classes: Args,
) -> Result<u64> {
    rescue(vm, body, argument, handler, data, classes.0)
}

/// It is no safepoint before its call, since a failure there would skip the cleanup.
#[api]
fn rb_ensure(body: Function, argument: u64, cleanup: Function, data: u64) -> u64 {
    enter(|vm| match call_within(vm, body, [argument]) {
        Ok(result) => call_holding(vm, vm.caught(), cleanup, [data, 0]).map(|_| result),
        Err(_) => {
            let held = vm.held_cause();
            call_holding(vm, held, cleanup, [data, 0]).and_then(|_| Err(vm.rethrow(held)))
        }
    })
}

#[api]
fn rb_catch_obj(vm: &mut Vm, tag: Value, function: Function, data: u64) -> Result<Value> {
    let words = [tag.bits(), data, 1, (&raw const tag) as u64, NIL.bits()];
    vm.catching(tag, |vm| call_within(vm, function, words)).map(Function::value_of).or_else(|unwind| match vm.cause() {
        Cause::Throw { tag: thrown, value } if thrown == tag => Ok(value),
        _ => Err(unwind),
    })
}

#[api]
fn rb_catch(vm: &mut Vm, tag: Option<&CStr>, function: Function, data: u64) -> Result<Value> {
    let tag = tag.map_or_else(|| vm.new_instance(vm.class(Builtin::Object)), |tag| named(tag).into());
    rb_catch_obj(vm, tag, function, data)
}

#[api]
fn rb_throw(vm: &mut Vm, tag: &CStr, value: Value) -> Result<Unwind> {
    rb_throw_obj(vm, named(tag).into(), value)
}

fn guarded(vm: &mut Vm, function: Function, object: Value, partner: Value, data: u64, is_outer: bool) -> Result<u64> {
    let name = rb_frame_this_func(vm).unwrap_or(sym!("call"));
    let call = |vm: &mut Vm, is_recursive: bool| call_within(vm, function, [object.bits(), data, is_recursive.into()]);
    let attempt = |vm: &mut Vm| vm.guard_recursion(name, object, partner, |vm| call(vm, false));
    if !is_outer {
        return attempt(vm)?.map_or_else(|| call(vm, true), Ok);
    }
    // A recursion at any depth is reported to the outermost call.
    let tag = Symbol::intern(name.bytes(), name.encoding(), true).into();
    let is_outermost = !vm.is_catching(tag);
    match vm.catching(tag, attempt).map_err(|unwind| (unwind, vm.cause())) {
        Ok(Some(result)) => Ok(result),
        Ok(None) if !is_outermost => Err(vm.unwind(Cause::Throw { tag, value: NIL })),
        Ok(None) => call(vm, true),
        Err((_, Cause::Throw { tag: thrown, .. })) if thrown == tag && is_outermost => call(vm, true),
        Err((unwind, _)) => Err(unwind),
    }
}

#[api]
fn rb_exec_recursive(vm: &mut Vm, function: Function, object: Value, data: u64) -> Result<u64> {
    guarded(vm, function, object, NIL, data, false)
}

#[api]
fn rb_exec_recursive_paired(vm: &mut Vm, function: Function, object: Value, partner: Value, data: u64) -> Result<u64> {
    guarded(vm, function, object, partner, data, false)
}

#[api]
fn rb_exec_recursive_outer(vm: &mut Vm, function: Function, object: Value, data: u64) -> Result<u64> {
    guarded(vm, function, object, NIL, data, true)
}

#[api]
fn rb_exec_recursive_paired_outer(
    vm: &mut Vm,
    function: Function,
    object: Value,
    partner: Value,
    data: u64,
) -> Result<u64> {
    guarded(vm, function, object, partner, data, true)
}

forward! {
    rb_throw_obj(tag, value) -> Unwind = "Kernel.throw";
}
