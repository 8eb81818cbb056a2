//! Calling methods and Procs, evaluating code, and asking about the method that is running.

use crate::boundary::{lasting_text, set_scope};
use crate::objects::symbol::id_of;
use crate::prelude::*;
use boule_vm::Proc;

#[api]
fn rb_funcallv(vm: &mut Vm, receiver: Value, name: Symbol, Args(values): Args) -> Result<Value> {
    let scope = scope(vm);
    if !scope.passes_block {
        return vm.send(receiver, name, values);
    }
    set_scope(vm, Scope { passes_block: false, ..scope });
    vm.send_with(receiver, name, Arguments::positional(values), scope.block)
}

#[api]
fn rb_funcallv_kw(vm: &mut Vm, receiver: Value, name: Symbol, Args(values): Args, keywords: i32) -> Result<Value> {
    vm.send_with(receiver, name, keywords_in(vm, values, keywords)?, Block::NONE)
}

fn send_public(
    vm: &mut Vm,
    receiver: Value,
    name: Symbol,
    values: &[Value],
    block: Block,
    keywords: i32,
) -> Result<Value> {
    let (entry, arguments) = (vm.find_method(receiver, name), keywords_in(vm, values, keywords)?);
    match vm.is_visible(&entry, boule_bytecode::CallKind::Public, Some(scope(vm).receiver)) {
        true => vm.call_entry(entry, receiver, arguments, block),
        false => vm.send_public(receiver, name, arguments, block),
    }
}

#[api]
fn rb_funcallv_public_kw(
    vm: &mut Vm,
    receiver: Value,
    name: Symbol,
    Args(values): Args,
    keywords: i32,
) -> Result<Value> {
    send_public(vm, receiver, name, values, Block::NONE, keywords)
}

#[api]
fn rb_funcallv_public(vm: &mut Vm, receiver: Value, name: Symbol, arguments: Args) -> Result<Value> {
    rb_funcallv_public_kw(vm, receiver, name, arguments, 0)
}

#[api]
fn rb_funcall_passing_block_kw(
    vm: &mut Vm,
    receiver: Value,
    name: Symbol,
    Args(values): Args,
    keywords: i32,
) -> Result<Value> {
    send_public(vm, receiver, name, values, scope(vm).block, keywords)
}

#[api]
fn rb_funcall_passing_block(vm: &mut Vm, receiver: Value, name: Symbol, arguments: Args) -> Result<Value> {
    rb_funcall_passing_block_kw(vm, receiver, name, arguments, 0)
}

#[api]
fn rb_funcall_with_block_kw(
    vm: &mut Vm,
    receiver: Value,
    name: Symbol,
    Args(values): Args,
    block: Value,
    keywords: i32,
) -> Result<Value> {
    let block = vm.to_block(block)?;
    send_public(vm, receiver, name, values, block, keywords)
}

#[api]
fn rb_funcall_with_block(vm: &mut Vm, receiver: Value, name: Symbol, arguments: Args, block: Value) -> Result<Value> {
    rb_funcall_with_block_kw(vm, receiver, name, arguments, block, 0)
}

/// Lends the elements, where a call cannot change them.
pub fn with_elements<T>(vm: &mut Vm, array: Array, body: impl FnOnce(&mut Vm, &[Value]) -> T) -> T {
    let copy = array.duplicate(vm);
    // SAFETY: nothing else has the copy, and while it is on the stack neither it nor its buffer moves.
    let result = body(vm, unsafe { std::slice::from_raw_parts(copy.elements(), copy.len()) });
    std::hint::black_box(copy);
    result
}

#[api]
fn rb_apply(vm: &mut Vm, receiver: Value, name: Symbol, arguments: Array) -> Result<Value> {
    with_elements(vm, arguments, |vm, values| vm.send(receiver, name, values))
}

#[api]
fn rb_check_funcall(vm: &mut Vm, receiver: Value, name: Symbol, Args(values): Args) -> Result<Value> {
    Ok(vm.try_send(receiver, name, values)?.unwrap_or(UNDEF))
}

#[api]
fn rb_check_funcall_kw(vm: &mut Vm, receiver: Value, name: Symbol, arguments: Args, keywords: i32) -> Result<Value> {
    if vm.responds_to(receiver, name, true)? {
        rb_funcallv_kw(vm, receiver, name, arguments, keywords)
    } else {
        Ok(UNDEF)
    }
}

#[api]
fn rb_call_super_kw(vm: &mut Vm, Args(values): Args, keywords: i32) -> Result<Value> {
    let Scope { receiver, entry, block, .. } = scope(vm);
    let entry = entry.ok_or_else(|| vm.error(Builtin::RuntimeError, "super called outside of method"))?;
    vm.call_super(entry, receiver, keywords_in(vm, values, keywords)?, block)
}

#[api]
fn rb_call_super(vm: &mut Vm, arguments: Args) -> Result<Value> {
    rb_call_super_kw(vm, arguments, 0)
}

#[api]
fn rb_proc_call_with_block_kw(
    vm: &mut Vm,
    closure: Proc,
    Args(values): Args,
    block: Value,
    keywords: i32,
) -> Result<Value> {
    let block = vm.to_block(block)?;
    vm.call_block_with(closure.into(), keywords_in(vm, values, keywords)?, block)
}

#[api]
fn rb_proc_call_with_block(vm: &mut Vm, closure: Proc, arguments: Args, block: Value) -> Result<Value> {
    rb_proc_call_with_block_kw(vm, closure, arguments, block, 0)
}

#[api]
fn rb_proc_call_kw(vm: &mut Vm, closure: Proc, arguments: Array, keywords: i32) -> Result<Value> {
    with_elements(vm, arguments, |vm, values| {
        vm.call_block_with(closure.into(), keywords_in(vm, values, keywords)?, Block::NONE)
    })
}

#[api]
fn rb_proc_call(vm: &mut Vm, closure: Proc, arguments: Array) -> Result<Value> {
    rb_proc_call_kw(vm, closure, arguments, 0)
}

#[api]
fn rb_method_call_with_block_kw(
    vm: &mut Vm,
    arguments: Args,
    method: Value,
    block: Value,
    keywords: i32,
) -> Result<Value> {
    rb_funcall_with_block_kw(vm, method, sym!("call"), arguments, block, keywords)
}

#[api]
fn rb_method_call_with_block(vm: &mut Vm, arguments: Args, method: Value, block: Value) -> Result<Value> {
    rb_method_call_with_block_kw(vm, arguments, method, block, 0)
}

#[api]
fn rb_method_call_kw(vm: &mut Vm, arguments: Args, method: Value, keywords: i32) -> Result<Value> {
    rb_funcall_passing_block_kw(vm, method, sym!("call"), arguments, keywords)
}

#[api]
fn rb_method_call(vm: &mut Vm, arguments: Args, method: Value) -> Result<Value> {
    rb_method_call_kw(vm, arguments, method, 0)
}

#[api]
fn rb_obj_is_method(value: Value) -> Value {
    boule_core::objects::callable::method::entry_of(value).is_some().into()
}

fn with_own_block(vm: &mut Vm, owner: Builtin, name: Symbol, receiver: Value, values: &[Value]) -> Result<Value> {
    vm.call_entry(vm.core_entry(vm.class(owner), name), receiver, Arguments::positional(values), scope(vm).block)
}

#[api]
fn rb_obj_instance_eval(vm: &mut Vm, Args(values): Args, object: Value) -> Result<Value> {
    with_own_block(vm, Builtin::BasicObject, sym!("instance_eval"), object, values)
}

#[api]
fn rb_obj_instance_exec(vm: &mut Vm, Args(values): Args, object: Value) -> Result<Value> {
    with_own_block(vm, Builtin::BasicObject, sym!("instance_exec"), object, values)
}

#[api]
fn rb_mod_module_eval(vm: &mut Vm, Args(values): Args, module: Class) -> Result<Value> {
    with_own_block(vm, Builtin::Module, sym!("module_eval"), module.into(), values)
}

#[api]
fn rb_mod_module_exec(vm: &mut Vm, Args(values): Args, module: Class) -> Result<Value> {
    with_own_block(vm, Builtin::Module, sym!("module_exec"), module.into(), values)
}

#[api]
fn rb_ary_sort(vm: &mut Vm, array: Array) -> Result<Value> {
    with_own_block(vm, Builtin::Array, sym!("sort"), array.into(), &[])
}

#[api]
fn rb_ary_sort_bang(vm: &mut Vm, array: Array) -> Result<Value> {
    with_own_block(vm, Builtin::Array, sym!("sort!"), array.into(), &[])
}

#[api]
fn rb_hash_delete_if(vm: &mut Vm, hash: Hash) -> Result<Value> {
    with_own_block(vm, Builtin::Hash, sym!("delete_if"), hash.into(), &[])
}

#[api]
fn rb_eval_string(vm: &mut Vm, source: &CStr) -> Result<Value> {
    let source = Str::from_bytes(vm, source.to_bytes(), Encoding::UTF_8).into();
    let arguments = [source, rb_binding_new(vm)?, vm.value("eval")];
    with_own_block(vm, Builtin::Kernel, sym!("eval"), vm.main(), &arguments)
}

#[api]
fn rb_eval_string_protect(vm: &mut Vm, source: &CStr, state: Out<i32>) -> Value {
    let result = rb_eval_string(vm, source);
    super::protect::catch(vm, result, &state)
}

#[api]
fn rb_eval_cmd_kw(vm: &mut Vm, command: Value, arguments: Array, keywords: i32) -> Result<Value> {
    if command.as_string().is_some() {
        return with_own_block(vm, Builtin::Kernel, sym!("eval"), vm.main(), &[command]);
    }
    with_elements(vm, arguments, |vm, values| {
        vm.send_with(command, sym!("call"), keywords_in(vm, values, keywords)?, Block::NONE)
    })
}

#[api]
fn rb_current_receiver(vm: &Vm) -> Value {
    scope(vm).receiver
}

#[api]
pub fn rb_frame_this_func(vm: &Vm) -> Option<Symbol> {
    Some(scope(vm).entry?.method?.name)
}

#[api]
fn rb_frame_callee(vm: &Vm) -> Option<Symbol> {
    Some(scope(vm).entry?.name)
}

#[api]
fn rb_frame_method_id_and_class(vm: &Vm, name: Out<u64>, owner: Out<Value>) -> bool {
    let Some(method) = scope(vm).entry.and_then(|entry| entry.method) else { return false };
    name.set(id_of(method.name));
    owner.set(method.owner.into());
    true
}

#[api]
fn rb_sourceline(vm: &Vm) -> i32 {
    vm.caller_location().map_or(0, |location| location.line())
}

#[api]
fn rb_sourcefile(vm: &Vm) -> *const c_char {
    vm.caller_location().map_or(std::ptr::null(), |location| lasting_text(location.file().as_bytes()))
}

#[api]
fn rb_make_backtrace(vm: &mut Vm) -> Value {
    boule_core::objects::exception::backtrace::as_lines(vm, &vm.backtrace().0)
}

#[api]
fn rb_backtrace(vm: &mut Vm) -> Result<()> {
    let lines: String = vm.backtrace().0.iter().map(|location| format!("\tfrom {}\n", location.text(vm))).collect();
    boule_system::report::write_error(vm, &lines)
}

#[api]
fn ruby_stack_check(vm: &Vm) -> bool {
    const MARGIN: usize = 64 << 10;
    (&raw const vm).addr() < vm.machine_stack_limit() + MARGIN
}

forward! {
    rb_binding_new() = "Kernel.binding";
    rb_proc_arity(closure) -> i32 = "Proc#arity";
    rb_proc_lambda_p(closure) = "Proc#lambda?";
}
