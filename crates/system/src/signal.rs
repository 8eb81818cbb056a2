//! `trap`, `Signal`, `SignalException` and `Process.kill`.

use boule_core::protocol::caller::expect_block;
use boule_vm::thread::signals::{self, Disposition};
use boule_vm::{
    Block, Builtin, Encoding, Hash, NIL, Proc, Rest, Result, Str, Trace, Unwind, Value, Vm, method, module, record,
    setup, state, sym,
};
use std::collections::HashMap;

module!(Signal);
module!(Process);

macro_rules! signal_names {
    ($($name:ident)*) => {
        /// Of two names for one number, the first is preferred.
        const NAMES: &[(&str, i32)] =
            &[("SIGEXIT", EXIT), $((stringify!($name), libc::$name),)* ("SIGCLD", libc::SIGCHLD)];
    };
}

signal_names! {
    SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGIOT SIGFPE SIGKILL SIGBUS SIGSEGV SIGSYS SIGPIPE SIGALRM SIGTERM
    SIGURG SIGSTOP SIGTSTP SIGCONT SIGCHLD SIGTTIN SIGTTOU SIGIO SIGXCPU SIGXFSZ SIGVTALRM SIGPROF SIGWINCH SIGUSR1
    SIGUSR2 SIGPWR SIGPOLL
}

const EXIT: i32 = 0;
const HIGHEST: i64 = 64;
/// Unless they are trapped, these raise an exception in the main thread.
const RAISING: [i32; 7] =
    [libc::SIGINT, libc::SIGHUP, libc::SIGTERM, libc::SIGALRM, libc::SIGUSR1, libc::SIGUSR2, libc::SIGQUIT];
const RESERVED: [i32; 5] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, signals::NUDGE];

#[derive(Default, Trace)]
struct Traps {
    /// What `trap` was last given for each signal.
    handlers: HashMap<i32, Value>,
}
record!(mut Traps as "traps");
state!(Traps, Main);

setup!(|vm| {
    // Caught, to no effect, rather than ignored: other programs then start with the system's default.
    drop(signals::set_disposition(libc::SIGPIPE, Disposition::Catch));
    vm.state::<Traps>().edit(vm).handlers.insert(libc::SIGPIPE, NIL);
    for signal in RAISING {
        // A signal that the parent had ignored, as `nohup` does, stays so.
        if signals::set_disposition(signal, Disposition::Catch).is_ok_and(|previous| previous == Disposition::Ignore) {
            drop(signals::set_disposition(signal, Disposition::Ignore));
            vm.state::<Traps>().edit(vm).handlers.insert(signal, vm.value("IGNORE"));
        }
    }
    Ok(())
});

fn name_of(signal: i64) -> Option<&'static str> {
    NAMES.iter().find(|&&(_, number)| i64::from(number) == signal).map(|&(name, _)| name)
}

/// The number that a Symbol or a String names. A leading `-` makes it negative.
fn number_named(vm: &mut Vm, name: Value) -> Result<i32> {
    let text = match name.as_symbol() {
        Some(symbol) => Some(symbol.to_string()),
        None => vm.try_to_string(name)?.map(|name| name.text(vm).into_owned()),
    };
    let text =
        text.ok_or_else(|| vm.error(Builtin::ArgumentError, format!("bad signal type {}", vm.class_name_of(name))))?;
    let (sign, text) = text.strip_prefix('-').map_or((1, &*text), |rest| (-1, rest));
    let full = format!("SIG{}", text.strip_prefix("SIG").unwrap_or(text));
    let known = NAMES.iter().find(|&&(name, number)| name == full && (sign > 0 || number != EXIT));
    known
        .map(|&(_, number)| sign * number)
        .ok_or_else(|| vm.error(Builtin::ArgumentError, format!("unsupported signal '{full}'")))
}

fn signal_number(vm: &mut Vm, signal: Value) -> Result<i32> {
    match signal.as_fixnum().map_or_else(|| number_named(vm, signal).map(i64::from), Ok)? {
        number @ 0..=HIGHEST => Ok(number as i32),
        ..0 if !signal.is_fixnum() => {
            let name = vm.to_s(signal)?.text(vm);
            Err(vm.error(Builtin::ArgumentError, format!("negative signal name: {name}")))
        }
        number => Err(vm.error(Builtin::ArgumentError, format!("invalid signal number ({number})"))),
    }
}

fn system_error(vm: &mut Vm, error: &std::io::Error, detail: Value) -> Unwind {
    let made =
        vm.send(vm.class(Builtin::SystemCallError).into(), sym!("new"), &[detail, vm.value(error.raw_os_error())]);
    made.map_or_else(|unwind| unwind, |exception| vm.raise(exception))
}

#[method(Kernel, "trap", module_function)]
#[method(Signal, "trap", module_function)]
fn trap(vm: &mut Vm, _: Value, signal: Value, command: Option<Value>, block: Block) -> Result<Value> {
    let signal = signal_number(vm, signal)?;
    let name = name_of(signal.into()).map_or_else(|| format!("SIG{signal}"), String::from);
    if RESERVED.contains(&signal) {
        return Err(vm.error(Builtin::ArgumentError, format!("can't trap reserved signal: {name}")));
    }
    let command = command.map_or_else(|| expect_block(vm, block).map(Value::from), Ok)?;
    let word = command.as_symbol().map(|word| word.text()).or_else(|| Some(command.as_string()?.text(vm)));
    let (disposition, handler) = match word.as_deref() {
        Some("" | "SIG_IGN" | "IGNORE") => (Disposition::Ignore, vm.value("IGNORE")),
        Some("SIG_DFL" | "DEFAULT") if RAISING.contains(&signal) => (Disposition::Catch, vm.value("DEFAULT")),
        Some("SIG_DFL" | "DEFAULT") if signal == libc::SIGPIPE => (Disposition::Catch, vm.value("DEFAULT")),
        Some("SIG_DFL" | "DEFAULT") => (Disposition::SystemDefault, vm.value("DEFAULT")),
        Some("SYSTEM_DEFAULT") => (Disposition::SystemDefault, vm.value("SYSTEM_DEFAULT")),
        Some(code) => (Disposition::Catch, vm.value(code)),
        None => (if command.is_nil() { Disposition::Ignore } else { Disposition::Catch }, command),
    };
    if let Some(Err(error)) = (signal != EXIT).then(|| signals::set_disposition(signal, disposition)) {
        return Err(system_error(vm, &error, vm.value(name)));
    }
    let initial = if RAISING.contains(&signal) || signal == EXIT { "DEFAULT" } else { "SYSTEM_DEFAULT" };
    Ok(vm.state::<Traps>().edit(vm).handlers.insert(signal, handler).unwrap_or_else(|| vm.value(initial)))
}

/// Serves the signals that have been caught. One handler does not interrupt another.
pub fn run_handlers(vm: &mut Vm) -> Result<()> {
    let (traps, thread) = (vm.state::<Traps>(), crate::thread::current(vm));
    while let Some(signal) = (!thread.view(vm).is_in_trap).then(signals::take).flatten() {
        thread.edit(vm).is_in_trap = true;
        let result = handle(vm, signal, traps.view(vm).handlers.get(&signal).copied());
        thread.edit(vm).is_in_trap = false;
        if signals::any_pending() {
            vm.interrupts().request(boule_vm::Interrupt::External);
        }
        result?;
    }
    Ok(())
}

fn handle(vm: &mut Vm, signal: i32, handler: Option<Value>) -> Result<Value> {
    let word = handler.and_then(Value::as_string).map(|word| word.text(vm).into_owned());
    match (handler, word.as_deref()) {
        (Some(NIL), _) | (_, Some("IGNORE" | "SYSTEM_DEFAULT")) => Ok(NIL),
        (None, _) | (_, Some("DEFAULT")) if signal == libc::SIGPIPE => Ok(NIL),
        (None, _) | (_, Some("DEFAULT")) => {
            let exception = match signal {
                libc::SIGINT => vm.new_exception(vm.class(Builtin::Interrupt), ""),
                _ => vm.new_exception(vm.class(Builtin::SignalException), name_of(signal.into()).unwrap_or_default()),
            };
            vm.force_field(exception, sym!("@__signo"), signal.into());
            // `Thread.handle_interrupt` can hold it back.
            crate::thread::enqueue(vm, crate::thread::current(vm), exception);
            Ok(NIL)
        }
        (_, Some("EXIT")) => vm.send(vm.main(), sym!("exit"), &[]),
        (Some(code), Some(_)) => {
            let scope = vm.read_constant(vm.class(Builtin::Object), sym!("TOPLEVEL_BINDING"))?;
            vm.send(vm.main(), sym!("eval"), &[code, scope.unwrap_or_default()])
        }
        (Some(callable), None) => vm.send(callable, sym!("call"), &[signal.into()]),
    }
}

/// The block of `trap("EXIT")`.
pub fn take_exit_handler(vm: &Vm) -> Option<Proc> {
    vm.state::<Traps>().edit(vm).handlers.remove(&EXIT)?.as_proc()
}

#[method(Signal, "list", module_function)]
fn list(vm: &mut Vm, _: Value) -> Result<Hash> {
    let list = Hash::new(vm);
    NAMES
        .iter()
        .try_for_each(|&(name, number)| {
            list.insert(vm, vm.interned_string(&name.as_bytes()[3..], Encoding::US_ASCII).into(), number.into())
        })
        .map(|()| list)
}

#[method(Signal, "signame", module_function)]
fn signal_name(_: &Vm, _: Value, signal: i64) -> Option<&'static str> {
    name_of(signal).map(|name| &name[3..])
}

#[method(SignalException, "initialize", private, returns_self)]
fn initialize_exception(vm: &mut Vm, exception: Value, signal: Value, message: Option<Str>) -> Result<()> {
    vm.check_arity(1 + usize::from(message.is_some()), 1, 1 + usize::from(signal.is_integer()))?;
    let number = signal_number(vm, signal)?;
    let name = name_of(number.into()).map_or_else(|| format!("SIG{number}"), String::from);
    vm.set_field(exception, sym!("@__message"), message.map_or_else(|| vm.value(name), Value::from))?;
    vm.set_field(exception, sym!("@__signo"), number.into())
}

#[method(Interrupt, "initialize", private, returns_self)]
fn initialize_interrupt(vm: &Vm, exception: Value, message: Option<Value>) -> Result<()> {
    vm.set_field(exception, sym!("@__message"), message.unwrap_or_else(|| vm.value("Interrupt")))?;
    vm.set_field(exception, sym!("@__signo"), libc::SIGINT.into())
}

#[method(SignalException, "signo")]
fn exception_number(vm: &Vm, exception: Value) -> Value {
    vm.field(exception, sym!("@__signo"))
}

#[method(SignalException, "signm")]
fn exception_name(vm: &mut Vm, exception: Value) -> Result<Value> {
    vm.send(exception, sym!("message"), &[])
}

/// A negative signal goes to the process group.
#[method(Process, "kill", module_function)]
fn kill(vm: &mut Vm, _: Value, signal: Value, processes: Rest<'_>) -> Result<usize> {
    vm.check_arity(1 + processes.len(), 2, usize::MAX)?;
    let int = |vm: &Vm, number: i64| {
        i32::try_from(number)
            .map_err(|_| vm.error(Builtin::RangeError, format!("integer {number} too big to convert to 'int'")))
    };
    let signal = match signal.as_fixnum() {
        Some(number) => int(vm, number)?,
        None => number_named(vm, signal)?,
    };
    for &process in processes.iter() {
        let process = vm.convert(process).and_then(|process| int(vm, process))?;
        let target = if signal < 0 { process.saturating_abs().wrapping_neg() } else { process };
        signals::send(target, signal.saturating_abs()).map_err(|error| system_error(vm, &error, NIL))?;
    }
    vm.poll().map(|()| processes.len())
}
