//! Sleeping and waking, and the detection of deadlock.

use super::{State, Thread, Threads, current, interrupts, main, thread_error};
use boule_vm::{Builtin, Gc, Result, Symbol, Value, Vm, method, sym};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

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
        let seconds: f64 = if interval.is_integer() || interval.as_float().is_some() {
            vm.convert(interval)?
        } else {
            let parts = vm.try_send(interval, sym!("divmod"), &[1.into()])?.and_then(Value::as_array);
            let parts = parts.ok_or_else(|| {
                vm.error(Builtin::TypeError, format!("can't convert {} into time interval", vm.class_name_of(interval)))
            })?;
            vm.convert::<f64>(parts.at(0))? + vm.convert::<f64>(parts.at(1))?
        };
        match seconds {
            ..0.0 => Err(vm.error(Builtin::ArgumentError, "time interval must not be negative")),
            _ if seconds.is_nan() => Err(vm.error(Builtin::FloatDomainError, "NaN")),
            _ if seconds.is_infinite() => Err(vm.error(Builtin::RangeError, "Inf out of Time range")),
            _ => Ok(Self::for_seconds(Some(seconds))),
        }
    }

    fn is_over(self) -> bool {
        matches!(self, Self::Until(deadline) if deadline <= Instant::now())
    }
}

/// Has the thread look at its interrupts and at what it waits for.
pub fn disturb(vm: &Vm, thread: Gc<Thread>) {
    if matches!(thread.state, State::Sleeping | State::Stuck) {
        thread.edit(vm).state = State::Runnable;
        thread.waker.unpark();
    }
}

pub fn wake(vm: &Vm, thread: Gc<Thread>) {
    thread.edit(vm).is_woken = true;
    disturb(vm, thread);
}

/// Sleeps once, perhaps for less than was asked, and then serves interrupts.
fn doze(vm: &mut Vm, wait: Wait) -> Result<()> {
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
        if thread.is_woken || wait.is_over() {
            return Ok(thread.is_woken);
        }
    }
}

pub fn nap(vm: &mut Vm, duration: Duration) -> Result<()> {
    doze(vm, Wait::Until(Instant::now() + duration))
}

/// Waits in a line until `is_ready`, which gives true, or until the time is up.
pub fn until(
    vm: &mut Vm,
    wait: Wait,
    line: impl Fn(&Vm) -> &mut VecDeque<Gc<Thread>>,
    is_ready: impl Fn(&Vm) -> bool,
) -> Result<bool> {
    while !is_ready(vm) {
        if wait.is_over() {
            return Ok(false);
        }
        let thread = current(vm);
        line(vm).push_back(thread);
        let result = doze(vm, wait);
        line(vm).retain(|&other| other != thread);
        if result.is_err() && is_ready(vm) {
            // This thread may have been the one chosen, and will not use its turn.
            wake_first(vm, line(vm));
        }
        result?;
    }
    Ok(true)
}

pub fn wake_first(vm: &Vm, line: &mut VecDeque<Gc<Thread>>) {
    // A fork leaves dead threads in line.
    if let Some(first) = std::iter::from_fn(|| line.pop_front()).find(|thread| thread.is_alive()) {
        wake(vm, first);
    }
}

pub fn wake_all(vm: &Vm, line: &mut VecDeque<Gc<Thread>>) {
    line.drain(..).for_each(|thread| wake(vm, thread));
}

/// Raises `fatal` in the main thread if every thread is waiting for another.
pub fn check_deadlock(vm: &Vm) {
    let settings = vm.field(vm.class_named("Thread").into(), sym!("@__settings")).as_hash();
    let is_ignored =
        settings.and_then(|settings| settings.get_immediate(sym!("ignore_deadlock"))).is_some_and(Value::is_truthy);
    if !is_ignored && vm.state::<Threads>().0.iter().all(|thread| thread.state == State::Stuck) {
        let exception = vm.class(Builtin::Exception);
        let name = Some(Symbol::new("fatal"));
        let fatal = exception
            .subclasses()
            .into_iter()
            .find(|class| class.name == name)
            .unwrap_or_else(|| vm.new_class(Some(exception)));
        fatal.edit(vm).name = name;
        interrupts::enqueue(vm, main(vm), vm.new_exception(fatal, "No live threads left. Deadlock?"));
    }
}

/// The VM's hook for system calls, once there is a second thread.
pub fn blocking(vm: &mut Vm, call: &mut dyn FnMut()) {
    let thread = current(vm);
    let waker = thread.waker.clone();
    thread.edit(vm).state = State::Sleeping;
    waker.interruptible(|| {
        if interrupts::is_due(vm, thread) {
            waker.interrupt_call();
        }
        vm.unlocked(call);
    });
    let record = thread.edit(vm);
    (record.state, record.has_blocked) = (State::Runnable, true);
    vm.interrupts().request(boule_vm::Interrupt::External);
}

/// The whole seconds that `body` takes.
pub fn timed<T>(body: impl FnOnce() -> Result<T>) -> Result<(T, i64)> {
    let started = Instant::now();
    body().map(|result| (result, started.elapsed().as_secs_f64().round() as i64))
}

#[method(Kernel, "sleep", module_function)]
fn kernel_sleep(vm: &mut Vm, _: Value, interval: Option<Value>) -> Result<i64> {
    let wait = Wait::for_interval(vm, interval, Wait::Forever)?;
    timed(|| sleep(vm, wait)).map(|(_, seconds)| seconds)
}

#[method(Thread, "stop", singleton)]
fn stop(vm: &mut Vm, _: Value) -> Result<()> {
    if vm.state::<Threads>().0.len() == 1 {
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
    if !thread.is_alive() {
        return Err(thread_error(vm, "killed thread"));
    }
    wake(vm, thread);
    Ok(thread)
}

#[method(Thread, "run")]
fn run(vm: &mut Vm, thread: Gc<Thread>) -> Result<Gc<Thread>> {
    wakeup(vm, thread)?;
    pass(vm, thread.into()).map(|()| thread)
}
