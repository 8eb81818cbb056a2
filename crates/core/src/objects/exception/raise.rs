//! `raise`.

use crate::protocol::caller::hide_native_frame;
use boule_vm::{Arguments, Builtin, Gc, Hash, NIL, Result, Str, Value, Vm, method, sym};
use std::io::Write;

#[method(Kernel, "raise", "fail", module_function)]
fn raise(vm: &mut Vm, _: Value, arguments: Arguments<'_>) -> Result<()> {
    hide_native_frame(vm);
    let exception = exception_from(vm, arguments, vm.current_exception())?;
    offer_backtrace(vm, exception)?;
    if vm.global_variable(sym!("$DEBUG")).view(vm).value.is_truthy() {
        announce(vm, exception)?;
    }
    Err(vm.raise(exception))
}

/// What `$DEBUG` prints.
fn announce(vm: &mut Vm, exception: Value) -> Result<()> {
    if vm.is_a(exception, vm.class(Builtin::SystemExit)) {
        return Ok(());
    }
    let place = vm.caller_location().map(|location| format!(" at {}:{}", location.file(), location.line()));
    let write = |vm: &mut Vm| {
        let (class, message) = (vm.inspect(vm.real_class_of(exception).into())?, vm.to_s(exception)?);
        let encoding = if class.is_ascii() { message.encoding() } else { class.encoding() };
        let (place, message) = (place.unwrap_or_default(), message.bytes(vm).trim_ascii_end());
        let line = [b"Exception '", class.bytes(vm), b"'", place.as_bytes(), b" - ", message, b"\n"].concat();
        let stream = vm.global(sym!("$stderr"))?;
        if vm.class(Builtin::Object).own_constant(sym!("STDERR")).is_some_and(|constant| constant.value == Some(stream))
        {
            // No other thread gets to run in the middle of a `raise`, and a failure must not replace the exception.
            let _ = std::io::stderr().write_all(&line);
            return Ok(NIL);
        }
        vm.send(stream, sym!("write"), &[Str::from_bytes(vm, &line, encoding).into()])
    };
    vm.guard_recursion(sym!("$DEBUG"), NIL, NIL, write).map(drop)
}

/// An exception's own `backtrace` is asked first, and its own `set_backtrace` is given the new one.
fn offer_backtrace(vm: &mut Vm, exception: Value) -> Result<()> {
    let [reads, writes] =
        [sym!("backtrace"), sym!("set_backtrace")].map(|name| vm.find_method(exception, name).native().is_none());
    if !reads && !writes || exception.is_frozen() {
        return Ok(());
    }
    let own = match vm.guard_recursion(sym!("backtrace"), NIL, NIL, |vm| vm.send(exception, sym!("backtrace"), &[])) {
        // Its failure must not take the place of the exception that is being raised.
        Err(unwind) => return vm.rescue(vm.class(Builtin::StandardError)).map(drop).ok_or(unwind),
        Ok(own) => own,
    };
    if !writes || own != Some(NIL) {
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
        (&[source], None) if is_only_exception(vm, source) => instantiate(vm, source, None, None)?,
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

/// Whether it need not be asked for `to_str`, which would call a `method_missing` that may be the one raising it.
fn is_only_exception(vm: &Vm, source: Value) -> bool {
    vm.is_a(source, vm.class(Builtin::Exception)) && vm.find_method(source, sym!("to_str")).method.is_none()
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
