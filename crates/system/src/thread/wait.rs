//! Sleeping and waking, and the detection of deadlock.

use super::{Policy, State, Thread, Threads, current, interrupts, main, thread_error};
use crate::fiber::{self, Fiber, scheduler};
use boule_vm::{Builtin, Class, Gc, Result, Symbol, Trace, Value, Vm, method, record, sym};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// The fibers that wait for one thing.
pub type Line = VecDeque<Waiter>;

#[derive(Clone, Copy, PartialEq, Eq, Trace)]
pub struct Waiter {
    pub fiber: Gc<Fiber>,
    /// As it began to wait. When it is woken it may be inside `Fiber.blocking`, in its scheduler's own code.
    is_scheduled: bool,
}
record!(Waiter as "waiter");

impl Waiter {
    pub fn current(vm: &Vm) -> Self {
        let fiber = fiber::current(vm);
        Self { fiber, is_scheduled: scheduler::of(vm, fiber).is_some() }
    }

    pub fn is_alive(&self, vm: &Vm) -> bool {
        self.fiber.view(vm).thread.view(vm).is_alive()
    }

    /// Tells its scheduler, if it has one. Nobody else would, so no interrupt may cut this short.
    pub fn unblock(self, vm: &mut Vm, blocker: Value) -> Result<bool> {
        let Some(scheduler) = self.fiber.view(vm).thread.view(vm).scheduler.filter(|_| self.is_scheduled) else {
            return Ok(false);
        };
        interrupts::uninterrupted(vm, |vm| vm.send(scheduler, sym!("unblock"), &[blocker, self.fiber.into()]))?;
        Ok(true)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    Until(Instant),
    /// With no limit, but not for another thread: a bare `sleep`.
    Forever,
    /// For another thread, with no limit.
    Stuck,
}

impl Wait {
    pub fn for_seconds(seconds: Option<f64>) -> Self {
        let Some(seconds) = seconds else { return Self::Stuck };
        let deadline = Duration::try_from_secs_f64(seconds.max(0.0))
            .ok()
            .and_then(|duration| Instant::now().checked_add(duration));
        deadline.map_or(Self::Forever, Self::Until)
    }

    /// As `sleep` takes its argument.
    pub fn for_interval(vm: &mut Vm, interval: Option<Value>, otherwise: Self) -> Result<Self> {
        let Some(interval) = interval.and_then(Value::non_nil) else { return Ok(otherwise) };
        interval_seconds(vm, interval).map(|seconds| Self::for_seconds(Some(seconds)))
    }

    pub fn deadline(self) -> Option<Instant> {
        if let Self::Until(deadline) = self { Some(deadline) } else { None }
    }

    pub fn is_over(self) -> bool {
        self.deadline().is_some_and(|deadline| deadline <= Instant::now())
    }

    pub fn seconds_left(self) -> Option<f64> {
        self.deadline().map(|deadline| deadline.saturating_duration_since(Instant::now()).as_secs_f64())
    }
}

/// The seconds that `join` or a Queue is to wait at most: nil, or anything but a String that has `to_f`.
pub fn time_limit(vm: &mut Vm, limit: Value) -> Result<Option<f64>> {
    let refused = match limit {
        boule_vm::NIL => return Ok(None),
        boule_vm::TRUE | boule_vm::FALSE => vm.describe_type(limit),
        _ if limit.as_string().is_some() => "string".into(),
        _ if limit.is_integer() => return vm.convert(limit).map(Some),
        _ => return vm.convert_by(limit, "Float", sym!("to_f"), Value::as_float).map(Some),
    };
    Err(vm.error(Builtin::TypeError, format!("no implicit conversion to float from {refused}")))
}

fn interval_seconds(vm: &mut Vm, interval: Value) -> Result<f64> {
    let seconds: f64 = if interval.is_integer() || interval.as_float().is_some() {
        vm.convert(interval)?
    } else {
        let parts = vm.try_send(interval, sym!("divmod"), &[1.into()])?.and_then(Value::as_array);
        let parts = parts.ok_or_else(|| {
            vm.error(Builtin::TypeError, format!("can't convert {} into time interval", vm.class_name_of(interval)))
        })?;
        let nanoseconds = vm.send(parts.at(1), sym!("*"), &[1_000_000_000.into()])?;
        vm.convert::<i64>(parts.at(0))? as f64 + vm.convert::<i64>(nanoseconds)? as f64 / 1e9
    };
    match seconds {
        ..0.0 => Err(vm.error(Builtin::ArgumentError, "time interval must not be negative")),
        ..9.2e18 => Ok(seconds),
        _ => Err(vm.error(Builtin::RangeError, format!("{seconds:.6} out of Time range").replace("inf", "Inf"))),
    }
}

/// Has the thread look at its interrupts and at what it waits for.
pub fn disturb(vm: &Vm, thread: Gc<Thread>) {
    if matches!(thread.view(vm).state, State::Sleeping | State::Stuck) {
        thread.edit(vm).state = State::Runnable;
        thread.view(vm).waker.unpark();
    }
}

pub fn wake(vm: &Vm, thread: Gc<Thread>) {
    thread.edit(vm).is_woken = true;
    disturb(vm, thread);
}

/// Sleeps once, perhaps for less than was asked, and then serves interrupts.
pub fn doze(vm: &mut Vm, wait: Wait) -> Result<()> {
    let thread = current(vm);
    if !interrupts::is_due(vm, thread) {
        thread.edit(vm).state = if wait == Wait::Stuck { State::Stuck } else { State::Sleeping };
        check_deadlock(vm);
        vm.unlocked(|| match wait {
            Wait::Until(deadline) => std::thread::park_timeout(deadline.saturating_duration_since(Instant::now())),
            _ => std::thread::park(),
        });
        thread.edit(vm).state = State::Runnable;
    }
    interrupts::deliver(vm, true)
}

/// Sleeps until woken, which gives true, or until the time is up.
pub fn sleep(vm: &mut Vm, wait: Wait) -> Result<bool> {
    let thread = current(vm);
    thread.edit(vm).is_woken = false;
    loop {
        doze(vm, wait)?;
        if thread.view(vm).is_woken || wait.is_over() {
            return Ok(thread.view(vm).is_woken);
        }
    }
}

pub fn nap(vm: &mut Vm, duration: Duration) -> Result<()> {
    doze(vm, Wait::Until(Instant::now() + duration))
}

/// Waits once for `blocker`, through the scheduler if there is one.
pub fn pause(vm: &mut Vm, blocker: Value, wait: Wait) -> Result<()> {
    match scheduler::current(vm) {
        Some(scheduler) => vm.send(scheduler, sym!("block"), &[blocker, vm.value(wait.seconds_left())]).map(drop),
        None => doze(vm, wait),
    }
}

/// Waits in the line of `blocker` until `is_ready`, which gives true, or until the time is up.
pub fn until(
    vm: &mut Vm,
    blocker: Value,
    wait: Wait,
    line: impl Fn(&Vm) -> &mut Line,
    is_ready: impl Fn(&Vm) -> bool,
) -> Result<bool> {
    while !is_ready(vm) {
        if wait.is_over() {
            return Ok(false);
        }
        let waiter = Waiter::current(vm);
        line(vm).push_back(waiter);
        let result = pause(vm, blocker, wait);
        line(vm).retain(|&other| other != waiter);
        if result.is_err() && is_ready(vm) {
            // This fiber may have been the one chosen, and will not use its turn.
            return vm.ensure(|_| result.map(|()| false), |vm| wake_first(vm, blocker, line));
        }
        result?;
    }
    Ok(true)
}

#[inline]
pub fn wake_first(vm: &mut Vm, blocker: Value, line: impl Fn(&Vm) -> &mut Line) -> Result<()> {
    // A fork leaves dead threads in line.
    let first = std::iter::from_fn(|| line(vm).pop_front()).find(|waiter| waiter.is_alive(vm));
    if let Some(waiter) = first
        && !waiter.unblock(vm, blocker)?
    {
        wake(vm, waiter.fiber.view(vm).thread);
    }
    Ok(())
}

pub fn wake_all(vm: &mut Vm, blocker: Value, line: impl Fn(&Vm) -> &mut Line) -> Result<()> {
    (0..line(vm).len()).try_for_each(|_| wake_first(vm, blocker, &line))
}

/// The class `fatal`, which has no constant.
pub fn fatal_class(vm: &Vm) -> Class {
    let (exception, name) = (vm.class(Builtin::Exception), Symbol::new("fatal"));
    let known = exception.subclasses().into_iter().find(|class| class.name() == Some(name));
    let fatal = known.unwrap_or_else(|| vm.new_class(Some(exception)));
    fatal.set_permanent_name(vm, name);
    fatal
}

/// Raises `fatal` in the main thread if every thread is waiting for another.
pub fn check_deadlock(vm: &Vm) {
    let living = &vm.state::<Threads>().view(vm).living;
    let are_stuck = !living.is_empty() && living.iter().all(|thread| thread.view(vm).state == State::Stuck);
    if are_stuck && !vm.state::<Policy>().view(vm).ignores_deadlock {
        interrupts::enqueue(vm, main(vm), vm.new_exception(fatal_class(vm), describe_deadlock(vm)));
    }
}

/// With where each thread is waiting.
fn describe_deadlock(vm: &Vm) -> String {
    let living = &vm.state::<Threads>().view(vm).living;
    let (count, [current, main]) = (living.len(), [current(vm), main(vm)].map(|thread| thread.value().bits()));
    let mut text = format!("No live threads left. Deadlock?\n{count} threads, {count} sleeps ");
    text += &format!("current:{current:#018x} main thread:{main:#018x}\n");
    for &thread in living {
        text += &format!("* {}\n", super::describe(vm, thread));
        let locations = thread.view(vm).fiber.into_iter().flat_map(|fiber| fiber::locations(vm, fiber, usize::MAX));
        text.extend(locations.map(|location| format!("   {}\n", location.text(vm))));
    }
    text
}

/// The whole seconds that `body` takes.
pub fn timed<T>(body: impl FnOnce() -> Result<T>) -> Result<(T, i64)> {
    let started = Instant::now();
    body().map(|result| (result, started.elapsed().as_secs_f64().round() as i64))
}

#[method(Kernel, "sleep", module_function)]
fn kernel_sleep(vm: &mut Vm, _: Value, interval: Option<Value>) -> Result<i64> {
    if let Some(scheduler) = scheduler::current(vm) {
        return timed(|| vm.send(scheduler, sym!("kernel_sleep"), interval.as_slice())).map(|(_, seconds)| seconds);
    }
    let wait = Wait::for_interval(vm, interval, Wait::Forever)?;
    timed(|| sleep(vm, wait)).map(|(_, seconds)| seconds)
}

#[method(Thread, "stop", singleton)]
fn stop(vm: &mut Vm, _: Value) -> Result<()> {
    if vm.state::<Threads>().view(vm).living.len() == 1 {
        return Err(thread_error(vm, "stopping only thread\n\tnote: use sleep to stop forever"));
    }
    sleep(vm, Wait::Stuck).map(drop)
}

#[method(Thread, "pass", singleton)]
pub fn pass(vm: &mut Vm, _: Value) -> Result<()> {
    vm.unlocked(std::thread::yield_now);
    interrupts::deliver(vm, false)
}

#[method(Thread, "wakeup")]
fn wakeup(vm: &Vm, thread: Gc<Thread>) -> Result<Gc<Thread>> {
    if !thread.view(vm).is_alive() {
        return Err(thread_error(vm, "killed thread"));
    }
    wake(vm, thread);
    thread.view(vm).waker.interrupt_call();
    Ok(thread)
}

#[method(Thread, "run")]
fn run(vm: &mut Vm, thread: Gc<Thread>) -> Result<Gc<Thread>> {
    wakeup(vm, thread)?;
    pass(vm, thread.into()).map(|()| thread)
}
