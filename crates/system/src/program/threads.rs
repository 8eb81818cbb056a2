//! A new thread's life, from its block to the report of how that ended. After a fork, that is the program's end.

use super::finish;
use crate::report::{report, write_error};
use crate::thread::{self, Thread};
use boule_core::protocol::caller::expect_block;
use boule_vm::{Arguments, Block, Builtin, Class, Gc, Result, Value, Vm, method, sym};

#[method(Thread, "start", "fork", singleton)]
fn start(vm: &mut Vm, class: Class, arguments: Arguments<'_>, block: Block) -> Result<Gc<Thread>> {
    let body = expect_block(vm, block)?;
    initialize(vm, Gc::new(vm, class, Thread::default()), arguments, body.into())
}

#[method(Thread, "initialize", private)]
fn initialize(vm: &mut Vm, thread: Gc<Thread>, arguments: Arguments<'_>, block: Block) -> Result<Gc<Thread>> {
    thread::start(vm, thread, arguments, block, run)
}

/// All that a new thread ever does.
fn run(vm: &mut Vm) {
    let (thread, result) = (thread::current(vm), thread::run_body(vm));
    if thread == thread::main(vm) {
        // It forked, and this is the child.
        finish(vm, result.map(drop)).end_process();
    }
    if let Some(exception) = thread::settle(vm, result) {
        announce_failure(vm, thread, exception);
    }
    thread::retire(vm);
}

pub(super) fn report_failure(vm: &mut Vm, thread: Gc<Thread>, exception: Value) {
    if thread.view(vm).reports_failure() && !vm.is_a(exception, vm.class(Builtin::SystemExit)) {
        let heading =
            format!("{} terminated with exception (report_on_exception is true):\n", thread::describe(vm, thread));
        // There is nobody left to tell if this fails.
        let _ = write_error(vm, &heading);
        report(vm, exception);
    }
}

fn announce_failure(vm: &mut Vm, thread: Gc<Thread>, exception: Value) {
    report_failure(vm, thread, exception);
    let is_exit = vm.is_a(exception, vm.class(Builtin::SystemExit));
    let is_debugging = vm.global(sym!("$DEBUG")).is_ok_and(Value::is_truthy);
    if is_exit || thread.view(vm).aborts_program(vm) || is_debugging {
        thread::enqueue(vm, thread::main(vm), exception);
    }
}
