//! The ways of calling a block, and of leaving it a match, that Ruby's own `yield` and `===` lack.

use boule_vm::frame::Env;
use boule_vm::{Block, Builtin, Gc, NIL, Nilable, Result, Trace, Value, Vm, method, record, sym};

/// Yields one value, which even a lambda takes as a proc would: an Array is spread, and any number of values will do.
#[method(Kernel, "__yield_loosely")]
fn yield_loosely(vm: &mut Vm, _: Value, value: Value, block: Block) -> Result<Value> {
    let is_lambda = block.as_value().and_then(Value::as_proc).is_some_and(|closure| closure.is_lambda());
    let Some(code) = block.code().filter(|_| is_lambda) else { return vm.call_block(block, &[value]) };
    let params = &code.unit.params;
    let least = usize::from(params.required + params.post);
    let most = if params.rest { usize::MAX } else { least + usize::from(params.optional) };
    let list = if params.spreads { vm.try_to_array(value)? } else { None };
    let mut values = list.map_or_else(|| vec![value], |list| list.as_slice(vm).into());
    values.resize(values.len().clamp(least, most), NIL);
    vm.call_block(block, &values)
}

/// The block's `arity` if it is a lambda.
#[method(Kernel, "__lambda_arity")]
fn lambda_arity(vm: &mut Vm, _: Value, block: Block) -> Result<Option<i64>> {
    let lambda = block.as_value().and_then(Value::as_proc).filter(|closure| closure.is_lambda());
    lambda.map(|lambda| lambda.arity(vm)).transpose()
}

#[derive(Trace)]
struct Scope(Env);
record!(Scope as "scope");

/// Stands for the program's code that is calling, when other code of the program's is nearer.
#[method(Kernel, "__caller_scope", frame)]
fn caller_scope(vm: &Vm, _: Value) -> Option<Gc<Scope>> {
    vm.caller_frame().map(|frame| Gc::new(vm, vm.class(Builtin::Object), Scope(vm.capture(frame))))
}

/// `regexp === value`, except that the `$~` that it sets is the scope's.
#[method(Kernel, "__match_in")]
fn match_in(vm: &mut Vm, _: Value, scope: Nilable<Gc<Scope>>, regexp: Value, value: Value) -> Result<bool> {
    let text = if value.is_symbol() { value } else { vm.try_to_string(value).map(|text| vm.value(text))? };
    let nearest = vm.last_match();
    let found = vm.send(regexp, sym!("match"), &[text])?;
    vm.set_last_match(nearest);
    scope.0.inspect(|scope| vm.set_last_match_in(scope.0, found));
    Ok(found.is_truthy())
}

/// Whether it is a Regexp with no `===` of its own.
#[method(Kernel, "__plain_regexp?")]
fn is_plain_regexp(_: &Vm, _: Value, pattern: Value) -> bool {
    pattern.is_exactly(Builtin::Regexp)
}
