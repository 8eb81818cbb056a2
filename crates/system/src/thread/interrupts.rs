//! What reaches a thread from outside: `Thread#raise`, `Thread#kill`, signals and the end of its time slice.

use super::{Thread, Threads, current, is_foremost, main, wait};
use crate::fiber;
use boule_core::objects::exception::raise::exception_from;
use boule_vm::thread::signals;
use boule_vm::{Arguments, Block, Builtin, Cause, Gc, Hash, Interrupt, NIL, Result, Value, Vm, method, sym};

/// Lets others run if it is their turn, then serves what is pending for the running thread.
pub fn serve_safepoint(vm: &mut Vm) -> Result<()> {
    let thread = current(vm);
    // Another thread may have changed it.
    vm.set_thread_priority(thread.view(vm).priority);
    if vm.is_slice_over() || signals::any_pending() && !vm.is_confined() && thread != main(vm) {
        vm.unlocked(std::thread::yield_now);
    }
    deliver(vm, false)
}

/// The position of the first pending interrupt that the thread's masks let through.
fn deliverable(vm: &Vm, thread: Gc<Thread>, is_blocking: bool) -> Option<usize> {
    if thread.view(vm).fiber.is_some_and(|fiber| fiber.view(vm).defers_interrupts) {
        return None;
    }
    thread.view(vm).pending.iter().position(|&interrupt| {
        let class = vm.class_of(interrupt);
        let timing = thread.view(vm).masks.iter().rev().find_map(|mask| {
            class
                .ancestors()
                .find_map(|ancestor| mask.iter().find(|&(key, _)| key == ancestor.into()).map(|(_, timing)| timing))
        });
        timing.is_none_or(|timing| {
            timing == sym!("immediate").into() || is_blocking && timing == sym!("on_blocking").into()
        })
    })
}

/// Whether the thread has something to serve instead of going to sleep.
pub fn is_due(vm: &Vm, thread: Gc<Thread>) -> bool {
    deliverable(vm, thread, true).is_some()
        || signals::any_pending() && is_foremost(vm, thread) && !thread.view(vm).is_in_trap
}

/// Serves what is pending for the running thread. Whoever gets the lock back must call this.
pub fn deliver(vm: &mut Vm, is_blocking: bool) -> Result<()> {
    let thread = current(vm);
    if signals::any_pending() && is_foremost(vm, thread) {
        let handled = crate::signal::run_handlers(vm);
        match handled.as_ref().map_err(|_| vm.cause()) {
            Err(Cause::Exception(exception)) if fiber::current(vm).view(vm).defers_interrupts => {
                enqueue(vm, thread, exception)
            }
            _ => handled?,
        }
    }
    let Some(interrupt) = deliverable(vm, thread, is_blocking).and_then(|index| thread.edit(vm).pending.remove(index))
    else {
        return Ok(());
    };
    if !thread.view(vm).pending.is_empty() {
        vm.interrupts().request(Interrupt::External);
    }
    if !interrupt.is_nil() {
        // Its `exception` runs here too, where some libraries have it throw.
        let exception = uninterrupted(vm, |vm| exception_from(vm, Arguments::positional(&[interrupt]), NIL))?;
        return Err(vm.raise(exception));
    }
    thread.edit(vm).is_dying = true;
    if is_foremost(vm, thread) { vm.send(NIL, sym!("exit"), &[]).map(drop) } else { Err(vm.unwind(Cause::Kill)) }
}

/// Runs `body` with exceptions from outside, and requests to die, held back until the first safepoint after it.
pub fn uninterrupted<T>(vm: &mut Vm, body: impl FnOnce(&mut Vm) -> T) -> T {
    let fiber = fiber::current(vm);
    let was_deferring = std::mem::replace(&mut fiber.edit(vm).defers_interrupts, true);
    let result = body(vm);
    fiber.edit(vm).defers_interrupts = was_deferring;
    if !fiber.view(vm).thread.view(vm).pending.is_empty() {
        vm.interrupts().request(Interrupt::External);
    }
    result
}

/// For the clean-up of a core method that is written in Ruby.
#[method(Thread, "__uninterrupted", singleton)]
fn run_uninterrupted(vm: &mut Vm, _: Value, block: Block) -> Result<Value> {
    uninterrupted(vm, |vm| vm.call_block(block, &[]))
}

/// No other thread, signal handler or finalizer runs during the block, which must not wait or call a program's code.
#[method(Thread, "__atomically", singleton)]
fn atomically(vm: &mut Vm, _: Value, block: Block) -> Result<Value> {
    let thread = current(vm);
    let was_atomic = std::mem::replace(&mut thread.edit(vm).is_atomic, true);
    let result = vm.call_block(block, &[]);
    thread.edit(vm).is_atomic = was_atomic;
    vm.interrupts().request(Interrupt::External);
    result
}

/// Has the thread raise an exception, or for nil die, as soon as it can.
pub fn enqueue(vm: &Vm, thread: Gc<Thread>, interrupt: Value) {
    let is_repeated_kill = interrupt.is_nil() && (thread.view(vm).is_dying || thread.view(vm).pending.contains(&NIL));
    if thread.view(vm).is_alive() && !is_repeated_kill {
        thread.edit(vm).pending.push_back(interrupt);
        wait::disturb(vm, thread);
        thread.view(vm).waker.interrupt_call();
    }
}

/// Has another Ractor end, through its realm's deputy, unless it has yet to begin.
pub fn doom(realm: &Vm) {
    if let Some(&first) = realm.existing_state::<Threads>().and_then(|threads| threads.view(realm).living.first()) {
        enqueue(realm, first, NIL);
        realm.interrupts().request(Interrupt::External);
    }
}

#[method(Thread, "raise")]
fn raise(vm: &mut Vm, thread: Gc<Thread>, arguments: Arguments<'_>) -> Result<()> {
    if !thread.view(vm).is_alive() {
        return Ok(());
    }
    let exception = exception_from(vm, arguments, NIL)?;
    if vm.find_field(exception, sym!("@__cause")).is_none() && vm.current_exception() != exception {
        vm.force_field(exception, sym!("@__cause"), vm.current_exception());
    }
    enqueue(vm, thread, exception);
    wait::pass(vm, NIL)
}

#[method(Thread, "kill", "terminate", "exit")]
fn kill(vm: &mut Vm, thread: Gc<Thread>) -> Result<Gc<Thread>> {
    enqueue(vm, thread, NIL);
    deliver(vm, false).map(|()| thread)
}

#[method(Thread, "handle_interrupt", singleton)]
fn handle_interrupt(vm: &mut Vm, _: Value, timings: Hash, block: Block) -> Result<Value> {
    if !block.is_given() {
        return Err(vm.error(Builtin::ArgumentError, "block is needed."));
    }
    let known = [sym!("immediate"), sym!("on_blocking"), sym!("never")].map(Value::from);
    if timings.iter().any(|(_, timing)| !known.contains(&timing)) {
        return Err(vm.error(Builtin::ArgumentError, "unknown mask signature"));
    }
    let (thread, mask) = (current(vm), timings.duplicate(vm)?);
    thread.edit(vm).masks.push(mask);
    vm.ensure(
        |vm| deliver(vm, false).and_then(|()| vm.call_block(block, &[NIL])),
        |vm| {
            thread.edit(vm).masks.pop();
            deliver(vm, false)
        },
    )
}

#[method(Thread, "pending_interrupt?")]
fn has_pending_interrupt(vm: &Vm, thread: Gc<Thread>, class: Option<boule_vm::Nilable<boule_vm::Class>>) -> bool {
    thread
        .view(vm)
        .pending
        .iter()
        .any(|&interrupt| class.and_then(|class| class.0).is_none_or(|class| vm.is_a(interrupt, class)))
}
