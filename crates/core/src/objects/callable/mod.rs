//! `Proc`, and what it shares with `Method` and `UnboundMethod`.

pub mod method;
pub mod parameters;

use super::binding::Binding;
use crate::protocol::caller::{calling_frame, expect_block};
use boule_vm::call::BoundMethod;
use boule_vm::code::Code;
use boule_vm::frame::ProcBody;
use boule_vm::{Arguments, Block, Builtin, Class, Encoding, Gc, Keywords, Proc, Result, Str, Value, Vm, method, sym};
use parameters::Parameter;

/// A copy of a Proc, Method, UnboundMethod or Binding: they have no allocator.
pub fn duplicate(vm: &Vm, original: Value) -> Option<Value> {
    let class = vm.real_class_of(original);
    if let Some(closure) = original.as_proc() {
        return Some(Proc::new(vm, class, closure.body(), closure.is_lambda()).into());
    }
    if let Some(bound) = original.as_record::<BoundMethod>() {
        return Some(Gc::new(vm, class, BoundMethod { ..*bound }).into());
    }
    let binding = original.as_record::<Binding>().map(|binding| Gc::new(vm, class, binding.view(vm).clone()).value());
    binding.or_else(|| Some(method::unbound(vm, method::entry_of(original)?).into()))
}

/// Returns false if the code's parameters cannot have the flag.
pub fn flag_ruby2_keywords(code: Gc<Code>) -> bool {
    let params = &code.unit.params;
    let fits = params.rest && params.post == 0 && !params.takes_keywords();
    code.ruby2_keywords.update(|is_flagged| is_flagged || fits);
    fits
}

/// The file and line of code that is not the core library's.
fn place_of(code: Option<Gc<Code>>) -> Option<(String, i32)> {
    code.filter(|code| !code.unit.is_core).map(|code| (code.unit.file().to_owned(), code.unit.first_line))
}

fn as_source_location(vm: &Vm, (file, line): (String, i32)) -> [Value; 2] {
    [vm.interned_string(file.as_bytes(), Encoding::UTF_8).into(), line.into()]
}

pub fn proc_place(vm: &Vm, closure: Proc) -> Option<(String, i32)> {
    match closure.body() {
        ProcBody::Callable(target) => method::place(vm, method::entry_of(target)?),
        _ => place_of(closure.code()),
    }
}

#[method(Proc, "new", singleton)]
fn new(vm: &mut Vm, class: Class, arguments: Arguments<'_>, block: Block) -> Result<Proc> {
    let given = expect_block(vm, block)?;
    let closure = if vm.real_class_of(given.into()) == class {
        given
    } else {
        Proc::new(vm, class, given.body(), given.is_lambda())
    };
    vm.send_with(closure.into(), sym!("initialize"), arguments, given.into()).map(|_| closure)
}

#[method(Kernel, "proc", module_function, frame)]
fn proc(vm: &Vm, _: Value, block: Block) -> Result<Proc> {
    expect_block(vm, block)
}

#[method(Kernel, "lambda", module_function, frame)]
fn lambda(vm: &Vm, _: Value, block: Block) -> Result<Proc> {
    // One that a caller has passed on has no Proc yet either.
    if let Some((code, owner)) = block.as_literal().filter(|&(_, owner)| Some(owner) == calling_frame(vm)) {
        return Ok(Proc::new(vm, vm.class(Builtin::Proc), ProcBody::Block { code, env: vm.capture(owner) }, true));
    }
    let given = expect_block(vm, block)?;
    if given.is_lambda() {
        Ok(given)
    } else {
        Err(vm.error(Builtin::ArgumentError, "the lambda method requires a literal block"))
    }
}

#[method(Proc, "to_proc")]
fn to_proc(_: &Vm, closure: Proc) -> Proc {
    closure
}

#[method(Proc, "lambda?")]
fn is_lambda(_: &Vm, closure: Proc) -> bool {
    closure.is_lambda()
}

#[method(Proc, "arity")]
fn arity(vm: &mut Vm, closure: Proc) -> Result<i64> {
    closure.arity(vm)
}

#[method(Proc, "parameters")]
fn parameters(vm: &mut Vm, closure: Proc, keywords: Keywords<'_>) -> Result<Vec<Parameter>> {
    let [as_lambda] = keywords.take(vm, [sym!("lambda")])?;
    Ok(parameters::of_proc(
        vm,
        closure,
        as_lambda.and_then(Value::non_nil).map_or(closure.is_lambda(), Value::is_truthy),
    ))
}

#[method(Proc, "source_location")]
fn source_location(vm: &Vm, closure: Proc) -> Option<[Value; 2]> {
    proc_place(vm, closure).map(|place| as_source_location(vm, place))
}

#[method(Proc, "binding")]
fn binding(vm: &mut Vm, closure: Proc) -> Result<Gc<Binding>> {
    let method = if let ProcBody::Callable(target) = closure.body() { target.as_record::<BoundMethod>() } else { None };
    if let Some((method, code)) = method.and_then(|method| Some((method, method.entry.method?.code(vm)?))) {
        return Binding::empty(vm, method.receiver, code);
    }
    match closure.body() {
        ProcBody::Block { env, .. } if env.is_isolated() => {
            Err(vm.error(Builtin::ArgumentError, "Can't create Binding from isolated Proc"))
        }
        ProcBody::Block { code, env } if !code.unit.is_core => {
            Ok(Binding::of(vm, env, code.unit.file(), code.unit.first_line))
        }
        _ => Err(vm.error(Builtin::ArgumentError, "Can't create Binding from C level Proc")),
    }
}

fn identity(closure: Proc) -> [Value; 3] {
    let (body, env) = match closure.body() {
        ProcBody::Block { code, env } => (code.value(), env.value()),
        ProcBody::Symbol(name) => (name.into(), name.into()),
        ProcBody::Callable(target) => (target, target),
    };
    [body, env, closure.is_lambda().into()]
}

#[method(Proc, "==", "eql?")]
fn equals(vm: &Vm, closure: Proc, other: Value) -> bool {
    vm.real_class_of(closure.into()) == vm.real_class_of(other)
        && other.as_proc().is_some_and(|other| identity(other) == identity(closure))
}

fn combined_hash(vm: &Vm, parts: &[Value]) -> i64 {
    parts.iter().fold(0, |hash: u64, part| hash.rotate_left(7) ^ vm.identity_hash(*part)) as i64 >> 1
}

#[method(Proc, "hash")]
fn hash(vm: &Vm, closure: Proc) -> i64 {
    combined_hash(vm, &identity(closure))
}

#[method(Proc, "inspect", "to_s")]
fn inspect(vm: &mut Vm, closure: Proc) -> Result<Str> {
    let lambda = if closure.is_lambda() { " (lambda)" } else { "" };
    let details = match closure.body() {
        ProcBody::Symbol(name) => format!("(&{}){lambda}", vm.inspect_text(name.into())?),
        ProcBody::Callable(_) => lambda.into(),
        ProcBody::Block { code, .. } => {
            place_of(Some(code)).map(|(file, line)| format!(" {file}:{line}")).unwrap_or_default() + lambda
        }
    };
    let class = vm.shown_class_of(closure.into())?;
    let text = format!("#<{class}:{:#018x}{details}>", closure.value().bits());
    Ok(Str::from_bytes(vm, text.as_bytes(), if text.is_ascii() { Encoding::BINARY } else { Encoding::UTF_8 }))
}

#[method(Proc, "ruby2_keywords", mutates)]
fn ruby2_keywords(vm: &mut Vm, closure: Proc) -> Result<Proc> {
    let problem = match closure.body() {
        ProcBody::Block { code, .. } if flag_ruby2_keywords(code) => return Ok(closure),
        ProcBody::Block { .. } => "proc accepts keywords or post arguments or proc does not accept argument splat",
        ProcBody::Callable(_) => "proc created from method",
        ProcBody::Symbol(_) => "proc not defined in Ruby",
    };
    vm.warn(format!("Skipping set of ruby2_keywords flag for proc ({problem})")).map(|()| closure)
}
