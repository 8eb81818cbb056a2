//! `raise`.

use crate::protocol::caller::hide_native_frame;
use boule_vm::{Arguments, Builtin, Gc, Hash, Result, Value, Vm, method, sym};

#[method(Kernel, "raise", "fail", module_function)]
fn raise(vm: &mut Vm, _: Value, arguments: Arguments<'_>) -> Result<()> {
    hide_native_frame(vm);
    let exception = exception_from(vm, arguments, vm.current_exception())?;
    offer_backtrace(vm, exception)?;
    Err(vm.raise(exception))
}

/// An exception with its own `set_backtrace` gets its backtrace through that.
fn offer_backtrace(vm: &mut Vm, exception: Value) -> Result<()> {
    let is_native = vm.find_method(exception, sym!("set_backtrace")).native().is_some();
    if is_native || exception.is_frozen() || !vm.send(exception, sym!("backtrace"), &[])?.is_nil() {
        return Ok(());
    }
    let recorded = Gc::internal(vm, vm.backtrace());
    vm.force_field(exception, sym!("@__locations"), recorded.into());
    vm.send(exception, sym!("set_backtrace"), &[super::backtrace::as_lines(vm, &recorded.0)]).map(drop)
}

/// The exception that the arguments of `raise` describe. Without any, it is `current` unless that is nil.
pub fn exception_from(vm: &mut Vm, arguments: Arguments<'_>, current: Value) -> Result<Value> {
    let cause = arguments.keywords().get(vm, sym!("cause"));
    let options = arguments.keywords().to_hash(vm)?;
    if let Some(options) = options {
        options.remove(vm, sym!("cause").into())?;
    }
    let options = options.filter(|options| !options.is_empty());
    vm.check_arity(arguments.values().len() + usize::from(options.is_some()), 0, 3)?;
    let exception = match (arguments.values(), options) {
        ([], _) if cause.is_some() => {
            return Err(vm.error(Builtin::ArgumentError, "only cause is given with no arguments"));
        }
        ([], None) => current.non_nil().unwrap_or_else(|| vm.new_exception(vm.class(Builtin::RuntimeError), "")),
        ([], Some(options)) => instantiate(vm, options.into(), None, None)?,
        (&[source], None) => match vm.try_to_string(source)? {
            Some(message) => instantiate(vm, vm.class(Builtin::RuntimeError).into(), Some(message.into()), None)?,
            None => instantiate(vm, source, None, None)?,
        },
        (&[source], _) => instantiate(vm, source, None, options)?,
        (&[source, message, ref rest @ ..], _) => {
            let exception = instantiate(vm, source, Some(message), None)?;
            if let Some(backtrace) = rest.first().copied().or(options.map(Value::from)) {
                vm.send(exception, sym!("set_backtrace"), &[backtrace])?;
            }
            exception
        }
    };
    cause.map_or(Ok(()), |cause| set_cause(vm, exception, cause)).map(|()| exception)
}

fn instantiate(vm: &mut Vm, source: Value, message: Option<Value>, options: Option<Hash>) -> Result<Value> {
    if !vm.responds_to(source, sym!("exception"), true)? {
        return Err(vm.error(Builtin::TypeError, "exception class/object expected"));
    }
    let argument = message.or(options.map(Value::from));
    let exception = vm.send(source, sym!("exception"), argument.as_slice())?;
    if vm.is_a(exception, vm.class(Builtin::Exception)) {
        Ok(exception)
    } else {
        Err(vm.error(Builtin::TypeError, "exception object expected"))
    }
}

fn set_cause(vm: &Vm, exception: Value, cause: Value) -> Result<()> {
    if !cause.is_nil() && !vm.is_a(cause, vm.class(Builtin::Exception)) {
        return Err(vm.error(Builtin::TypeError, "exception object expected"));
    }
    if super::causes(vm, cause).contains(&exception) {
        return Err(vm.error(Builtin::ArgumentError, "circular causes"));
    }
    let cause = if cause.is_nil() || cause == exception { super::cause(vm, exception) } else { cause };
    vm.force_field(exception, sym!("@__cause"), cause);
    Ok(())
}
