//! `Exception`. Its subclasses' own fields are in `subclasses.rb`.

pub mod backtrace;
pub mod raise;
pub mod warning;

use crate::objects::kernel::copy::clone_object;
use crate::protocol::caller::hide_native_frame;
use boule_vm::{Arguments, Block, Builtin, NIL, Rest, Result, Str, Unwind, Value, Vm, method, sym};

#[method(Exception, "initialize", private)]
fn initialize(vm: &Vm, exception: Value, arguments: Rest<'_>) -> Result<Value> {
    vm.set_field(exception, sym!("@__message"), arguments.first().copied().unwrap_or(NIL)).map(|()| exception)
}

#[method(Exception, "exception", singleton)]
fn instantiate(vm: &mut Vm, class: boule_vm::Class, arguments: Arguments<'_>, block: Block) -> Result<Value> {
    hide_native_frame(vm);
    let exception = vm.allocate_instance(class)?;
    vm.send_with(exception, sym!("initialize"), arguments, block).map(|_| exception)
}

#[method(Exception, "exception")]
fn with_message(vm: &mut Vm, exception: Value, message: Option<Value>) -> Result<Value> {
    let Some(message) = message.filter(|&message| message != exception) else { return Ok(exception) };
    let copy = clone_object(vm, exception, None)?;
    vm.force_field(copy, sym!("@__message"), message);
    Ok(copy)
}

#[method(Exception, "to_s")]
fn to_s(vm: &mut Vm, exception: Value) -> Result<Str> {
    if let Some(message) = vm.field(exception, sym!("@__message")).non_nil() {
        return vm.try_to_string(message)?.map_or_else(|| vm.to_s(message), Ok);
    }
    if vm.field(exception, sym!("@__inspects_receiver")).is_nil() {
        return Ok(Str::new(vm, &vm.class_name_of(exception)));
    }
    let receiver = vm.field(exception, sym!("@__receiver"));
    let class = vm.shown_class_of(receiver)?;
    let shown = match vm.guard_recursion(sym!("frozen"), receiver, NIL, |vm| vm.inspect_text(receiver)) {
        Ok(Some(shown)) => shown,
        Err(unwind) if vm.rescue(vm.class(Builtin::FrozenError)).is_none() => return Err(unwind),
        // `inspect` itself tried to change the object.
        _ => " ...".into(),
    };
    let place =
        vm.field(receiver, sym!("@__written_at")).as_string().map(|place| format!(", created at {}", place.text(vm)));
    let message = Str::new(vm, &format!("can't modify frozen {class}: {shown}{}", place.unwrap_or_default()));
    vm.force_field(exception, sym!("@__message"), message.into());
    Ok(message)
}

#[method(Exception, "message")]
fn message(vm: &mut Vm, exception: Value) -> Result<Str> {
    let message = vm.send(exception, sym!("to_s"), &[])?;
    vm.to_s(message)
}

#[method(Exception, "inspect")]
fn inspect(vm: &mut Vm, exception: Value) -> Result<String> {
    let (class, message) = (vm.class_name_of(exception), vm.to_s(exception)?);
    Ok(match message.bytes(vm) {
        [] => class,
        bytes if bytes.contains(&b'\n') => format!("#<{class}:{}>", vm.inspect_text(message.into())?),
        _ => format!("#<{class}: {}>", message.text(vm)),
    })
}

#[method(Exception, "cause")]
pub fn cause(vm: &Vm, exception: Value) -> Value {
    vm.field(exception, sym!("@__cause"))
}

#[method(Exception, "==")]
fn equals(vm: &mut Vm, exception: Value, other: Value) -> Result<bool> {
    if exception == other {
        return Ok(true);
    }
    let class = vm.real_class_of(exception);
    // A message that was never given does not match the default one of a class's `exception`.
    let converts = vm.real_class_of(other) != class && !vm.field(exception, sym!("@__message")).is_nil();
    let other = match converts.then(|| vm.try_send(other, sym!("exception"), &[])) {
        Some(Err(unwind)) => return vm.rescue(vm.class(Builtin::StandardError)).map(|_| false).ok_or(unwind),
        Some(Ok(converted)) => converted,
        None => Some(other),
    };
    let Some(other) = other.filter(|&other| vm.real_class_of(other) == class) else { return Ok(false) };
    for part in [sym!("message"), sym!("backtrace")] {
        let (own, others) = (vm.send(exception, part, &[])?, vm.send(other, part, &[])?);
        if !vm.equal(own, others)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// What the exception's own `backtrace` gives, which must be what `set_backtrace` would take.
pub fn asked_backtrace(vm: &mut Vm, exception: Value) -> Result<Value> {
    let given = vm.send(exception, sym!("backtrace"), &[])?;
    if vm.find_method(exception, sym!("backtrace")).native().is_some() {
        return Ok(given);
    }
    backtrace::set_backtrace(vm, vm.new_instance(vm.class(Builtin::Exception)), given)
}

pub fn key_error(vm: &mut Vm, receiver: Value, key: Value, message: String) -> Unwind {
    let error = vm.new_exception(vm.class(Builtin::KeyError), message);
    vm.force_field(error, sym!("@__receiver"), receiver);
    vm.force_field(error, sym!("@__key"), key);
    vm.raise(error)
}

/// The exception's cause, that one's cause, and so on.
pub fn causes(vm: &Vm, exception: Value) -> Vec<Value> {
    let mut chain = Vec::new();
    while let Some(cause) =
        cause(vm, *chain.last().unwrap_or(&exception)).non_nil().filter(|cause| !chain.contains(cause))
    {
        chain.push(cause);
    }
    chain
}
