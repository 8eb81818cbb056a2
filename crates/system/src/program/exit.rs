//! How a program ends: `exit`, `abort`, `at_exit`, and the report of an uncaught exception.

use crate::finalizers;
use crate::report::{report, write_error};
use boule_vm::{
    Block, Builtin, Cause, FALSE, Proc, Result, Str, TRUE, Trace, Unwind, Value, Vm, method, record, state, sym,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Status(i32),
    /// An uncaught `SignalException`: the parent should see the process die of this signal.
    Signal(i32),
}

impl Exit {
    pub fn end_process(self) -> ! {
        std::process::exit(match self {
            Self::Status(status) => status,
            Self::Signal(signal) => {
                boule_vm::thread::signals::die_of(signal);
                128 + signal
            }
        })
    }
}

#[derive(Default, Trace)]
struct ExitHandlers(Vec<Proc>);
record!(mut ExitHandlers as "exit handlers");
state!(ExitHandlers, Main);

fn uncaught<T>(vm: &Vm, result: Result<T>) -> Option<Value> {
    match result.map_err(|_| vm.cause()) {
        Err(Cause::Exception(exception)) => Some(exception),
        _ => None,
    }
}

/// Does all that follows the main script, given how that ended.
pub fn finish(vm: &mut Vm, result: Result<()>) -> Exit {
    let result = vm.ensure(|_| result, crate::fiber::scheduler::close);
    let from_script = uncaught(vm, result);
    let mut last = from_script;
    let handlers = vm.state::<ExitHandlers>();
    handlers.edit(vm).0.extend(crate::signal::take_exit_handler(vm));
    while let Some(handler) = handlers.edit(vm).0.pop() {
        vm.context().set_base_exception(vm, last.unwrap_or_default());
        let result = vm.call_block(handler.into(), &[]);
        if let Some(exception) = uncaught(vm, result) {
            report_uncaught(vm, exception);
            last = Some(exception);
        }
    }
    crate::thread::kill_other_threads(vm);
    super::ractors::end_other_ractors(vm);
    if let Some(exception) = from_script {
        report_uncaught(vm, exception);
    }
    finalizers::run_all_finalizers(vm);
    vm.stop_world();
    if let Some(extensions) = vm.hooks().extensions {
        (extensions.finish)(vm);
    }
    let flushed = crate::io::flush_at_exit(vm);
    let last = uncaught(vm, flushed).or(last);
    let number = |exception, field| vm.field(exception, field).as_fixnum().map(|number| number as i32);
    match last {
        None => Exit::Status(0),
        Some(exit) if vm.is_a(exit, vm.class(Builtin::SystemExit)) => {
            Exit::Status(number(exit, sym!("@__status")).unwrap_or(0))
        }
        Some(exception) => number(exception, sym!("@__signo")).map_or(Exit::Status(1), Exit::Signal),
    }
}

fn report_uncaught(vm: &mut Vm, exception: Value) {
    if !vm.is_a(exception, vm.class(Builtin::SystemExit))
        && vm.real_class_of(exception) != vm.class(Builtin::SignalException)
        && !crate::io::is_broken_standard_pipe(vm, exception)
    {
        vm.stop_world();
        crate::io::write_what_fits(vm);
        report(vm, exception);
    }
}

#[method(Kernel, "at_exit", module_function)]
fn at_exit(vm: &Vm, _: Value, block: Block) -> Result<Proc> {
    let handler = vm.block_to_proc(block).ok_or_else(|| vm.error(Builtin::ArgumentError, "called without a block"))?;
    vm.state::<ExitHandlers>().edit(vm).0.push(handler);
    Ok(handler)
}

fn exit_status(vm: &mut Vm, status: Value) -> Result<i64> {
    match status {
        TRUE => Ok(0),
        FALSE => Ok(1),
        _ => vm.convert(status),
    }
}

fn system_exit(vm: &Vm, status: i64, message: &str) -> Unwind {
    let exception = vm.new_exception(vm.class(Builtin::SystemExit), message);
    vm.force_field(exception, sym!("@__status"), vm.integer(status));
    vm.raise(exception)
}

#[method(Kernel, "exit", module_function)]
#[method(Process, "exit", singleton)]
fn exit(vm: &mut Vm, _: Value, status: Option<Value>) -> Result<()> {
    let status = exit_status(vm, status.unwrap_or(TRUE))?;
    Err(system_exit(vm, status, "exit"))
}

#[method(Kernel, "exit!", module_function)]
#[method(Process, "exit!", singleton)]
fn exit_at_once(vm: &mut Vm, _: Value, status: Option<Value>) -> Result<()> {
    let status = exit_status(vm, status.unwrap_or(FALSE))?;
    Exit::Status(status as i32).end_process()
}

#[method(Kernel, "abort", module_function)]
#[method(Process, "abort", singleton)]
fn abort(vm: &mut Vm, _: Value, message: Option<Str>) -> Result<()> {
    let Some(message) = message else {
        if let Some(exception) = vm.current_exception().non_nil() {
            report(vm, exception);
        }
        return Err(system_exit(vm, 1, "exit"));
    };
    let text = message.text(vm).into_owned();
    write_error(vm, &format!("{}\n", text.strip_suffix('\n').unwrap_or(&text)))?;
    Err(system_exit(vm, 1, &text))
}
