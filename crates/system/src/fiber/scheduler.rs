//! The fiber scheduler: the object that a thread's non-blocking fibers hand their waiting to.

use super::{Fiber, current as current_fiber};
use boule_vm::{Arguments, Block, Builtin, Gc, NIL, Result, Symbol, Value, Vm, method, sym};

/// The scheduler that this fiber waits through, if it does.
#[inline]
pub fn of(vm: &Vm, fiber: Gc<Fiber>) -> Option<Value> {
    fiber.view(vm).thread.view(vm).scheduler.filter(|_| !fiber.view(vm).is_blocking)
}

#[inline]
pub fn current(vm: &Vm) -> Option<Value> {
    of(vm, current_fiber(vm))
}

/// The running fiber's scheduler, if that has an optional hook.
#[inline]
pub fn with_hook(vm: &mut Vm, hook: Symbol) -> Result<Option<Value>> {
    let Some(scheduler) = current(vm) else { return Ok(None) };
    Ok(vm.responds_to(scheduler, hook, true)?.then_some(scheduler))
}

/// Calls an optional hook.
pub fn try_hook(vm: &mut Vm, hook: Symbol, arguments: &[Value]) -> Result<Option<Value>> {
    with_hook(vm, hook)?.map(|scheduler| vm.send(scheduler, hook, arguments)).transpose()
}

/// Lets the running thread's scheduler finish its fibers, and removes it.
pub fn close(vm: &mut Vm) -> Result<()> {
    let thread = current_fiber(vm).view(vm).thread;
    let Some(scheduler) = thread.view(vm).scheduler else { return Ok(()) };
    let closed = vm.try_send(scheduler, sym!("scheduler_close"), &[]).and_then(|answer| match answer {
        Some(_) => Ok(()),
        None => vm.try_send(scheduler, sym!("close"), &[]).map(drop),
    });
    thread.edit(vm).scheduler = None;
    closed
}

#[method(Fiber, "set_scheduler", singleton)]
fn set_scheduler(vm: &mut Vm, _: Value, scheduler: Value) -> Result<Value> {
    for hook in [sym!("block"), sym!("unblock"), sym!("io_wait"), sym!("kernel_sleep")] {
        if !scheduler.is_nil() && !vm.responds_to(scheduler, hook, false)? {
            return Err(vm.error(Builtin::ArgumentError, format!("Scheduler must implement #{hook}")));
        }
    }
    if !scheduler.is_nil() && !vm.responds_to(scheduler, sym!("fiber_interrupt"), false)? {
        vm.warn("Scheduler should implement #fiber_interrupt")?;
    }
    close(vm)?;
    current_fiber(vm).view(vm).thread.edit(vm).scheduler = scheduler.non_nil();
    Ok(scheduler)
}

#[method(Fiber, "scheduler", singleton)]
fn scheduler(vm: &Vm, _: Value) -> Option<Value> {
    current_fiber(vm).view(vm).thread.view(vm).scheduler
}

#[method(Fiber, "current_scheduler", singleton)]
fn current_scheduler(vm: &Vm, _: Value) -> Option<Value> {
    current(vm)
}

#[method(Fiber, "schedule", singleton)]
fn schedule(vm: &mut Vm, _: Value, arguments: Arguments<'_>, block: Block) -> Result<Value> {
    let scheduler = scheduler(vm, NIL).ok_or_else(|| vm.error(Builtin::RuntimeError, "No scheduler is available!"))?;
    vm.send_with(scheduler, sym!("fiber"), arguments, block)
}

#[method(Fiber, "blocking?")]
fn is_blocking(vm: &Vm, fiber: Gc<Fiber>) -> bool {
    fiber.view(vm).is_blocking
}

#[method(Fiber, "blocking?", singleton)]
fn blocking_level(vm: &Vm, _: Value) -> Value {
    if current_fiber(vm).view(vm).is_blocking { 1.into() } else { false.into() }
}

#[method(Fiber, "blocking", singleton)]
fn blocking(vm: &mut Vm, _: Value, block: Block) -> Result<Value> {
    let fiber = current_fiber(vm);
    let was_blocking = std::mem::replace(&mut fiber.edit(vm).is_blocking, true);
    let result = vm.call_block(block, &[fiber.into()]);
    fiber.edit(vm).is_blocking = was_blocking;
    result
}
