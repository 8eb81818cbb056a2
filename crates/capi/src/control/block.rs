//! The running method's block, and functions as blocks.

use super::call::with_elements;
use crate::boundary::{Callback, Style, call_in, glue, set_scope};
use crate::prelude::*;
use boule_vm::{Cause, Proc};

#[api]
fn rb_block_given_p(vm: &Vm) -> bool {
    scope(vm).block.is_given()
}

#[api]
fn rb_need_block(vm: &mut Vm) -> Result<()> {
    if rb_block_given_p(vm) {
        Ok(())
    } else {
        Err(vm.local_jump_error("no block given (yield)", sym!("noreason"), NIL))
    }
}

fn own_block(vm: &Vm) -> Result<Block> {
    Some(scope(vm).block)
        .filter(|block| block.is_given())
        .ok_or_else(|| vm.local_jump_error("no block given", sym!("noreason"), NIL))
}

#[api]
fn rb_yield(vm: &mut Vm, value: Value) -> Result<Value> {
    vm.call_block(own_block(vm)?, Some(value).filter(|&value| value != UNDEF).as_slice())
}

#[api]
fn rb_yield_values2(vm: &mut Vm, Args(values): Args) -> Result<Value> {
    vm.call_block(own_block(vm)?, values)
}

#[api]
fn rb_yield_values_kw(vm: &mut Vm, Args(values): Args, keywords: i32) -> Result<Value> {
    vm.call_block_with(own_block(vm)?, keywords_in(vm, values, keywords)?, Block::NONE)
}

#[api]
fn rb_yield_splat_kw(vm: &mut Vm, values: Value, keywords: i32) -> Result<Value> {
    let values = vm.try_to_array(values)?.ok_or_else(|| vm.error(Builtin::ArgumentError, "not an array"))?;
    with_elements(vm, values, |vm, values| {
        vm.call_block_with(own_block(vm)?, keywords_in(vm, values, keywords)?, Block::NONE)
    })
}

#[api]
fn rb_yield_splat(vm: &mut Vm, values: Value) -> Result<Value> {
    rb_yield_splat_kw(vm, values, 0)
}

#[api]
fn rb_yield_block(vm: &mut Vm, _first: Value, _data: u64, Args(values): Args, passed: Value) -> Result<Value> {
    let passed = vm.to_block(passed)?;
    vm.call_block_with(own_block(vm)?, keywords_in(vm, values, scope(vm).has_keywords.into())?, passed)
}

#[api]
pub fn rb_block_proc(vm: &mut Vm) -> Result<Proc> {
    let closure = boule_core::protocol::caller::expect_block(vm, scope(vm).block)?;
    set_scope(vm, Scope { block: closure.into(), ..scope(vm) });
    Ok(closure)
}

#[api]
fn rb_block_lambda(vm: &mut Vm) -> Result<Proc> {
    let is_literal = scope(vm).block.as_literal().is_some();
    let closure = rb_block_proc(vm)?;
    Ok(if is_literal { Proc::new(vm, vm.class(Builtin::Proc), closure.body(), true) } else { closure })
}

#[api]
fn rb_proc_new(vm: &mut Vm, function: Function, data: u64) -> Proc {
    Callback::closure(vm, function, Style::Block, data)
}

#[api]
fn rb_obj_is_proc(value: Value) -> Value {
    value.as_proc().is_some().into()
}

#[api]
fn rb_block_call_kw(
    vm: &mut Vm,
    receiver: Value,
    name: Symbol,
    Args(values): Args,
    function: Option<Function>,
    data: u64,
    keywords: i32,
) -> Result<Value> {
    let arguments = keywords_in(vm, values, keywords)?;
    let send = |vm: &mut Vm, block| vm.send_with(receiver, name, arguments, block);
    match function {
        Some(function) => Callback::iterate(vm, function, data, send),
        None => send(vm, scope(vm).block),
    }
}

#[api]
fn rb_block_call(
    vm: &mut Vm,
    receiver: Value,
    name: Symbol,
    arguments: Args,
    function: Option<Function>,
    data: u64,
) -> Result<Value> {
    rb_block_call_kw(vm, receiver, name, arguments, function, data, 0)
}

#[api]
fn rb_iterate(vm: &mut Vm, iterator: Function, argument: u64, function: Option<Function>, data: u64) -> Result<Value> {
    let run = |vm: &mut Vm, block| {
        call_in(vm, Scope { block, passes_block: true, ..scope(vm) }, iterator, [argument]).map(Function::value_of)
    };
    match function {
        Some(function) => Callback::iterate(vm, function, data, run),
        None => run(vm, scope(vm).block),
    }
}

#[api(rb_ary_each)]
fn rb_each(vm: &mut Vm, receiver: Value) -> Result<Value> {
    rb_block_call(vm, receiver, sym!("each"), Args(&[]), None, 0)
}

#[api]
fn rb_iter_break_value(vm: &Vm, value: Value) -> Unwind {
    match scope(vm).iteration {
        tag if !tag.is_nil() && vm.is_catching(tag) => vm.unwind(Cause::Throw { tag, value }),
        _ => vm.break_from_caller(value),
    }
}

#[api]
fn rb_iter_break(vm: &Vm) -> Unwind {
    rb_iter_break_value(vm, NIL)
}

#[api]
fn rb_enumeratorize_with_size_kw(
    vm: &mut Vm,
    receiver: Value,
    name: Value,
    Args(values): Args,
    size: Option<Function>,
    keywords: i32,
) -> Result<Value> {
    let arguments = keywords_in(vm, values, keywords)?;
    let (listed, keywords) = (Array::from_slice(vm, arguments.values()), arguments.keywords().to_hash(vm)?);
    let size = size.map(|size| Callback::closure(vm, size, Style::Arguments, 0));
    glue(vm, sym!("__enumerator"), &[receiver, name, listed.into(), vm.value(keywords), vm.value(size)])
}

#[api]
fn rb_enumeratorize_with_size(
    vm: &mut Vm,
    receiver: Value,
    name: Value,
    arguments: Args,
    size: Option<Function>,
) -> Result<Value> {
    let has_keywords = scope(vm).has_keywords && arguments.0.last().is_some_and(|last| last.as_hash().is_some());
    rb_enumeratorize_with_size_kw(vm, receiver, name, arguments, size, has_keywords.into())
}

#[api]
fn rb_enumeratorize(vm: &mut Vm, receiver: Value, name: Value, arguments: Args) -> Result<Value> {
    rb_enumeratorize_with_size(vm, receiver, name, arguments, None)
}

#[api]
fn rb_enum_values_pack(vm: &mut Vm, Args(values): Args) -> Value {
    if values.len() > 1 { Array::from_slice(vm, values).into() } else { values.first().copied().unwrap_or(NIL) }
}
