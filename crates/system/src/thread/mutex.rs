//! `Mutex` and `ConditionVariable`.

use super::wait::{self, Line, Wait, Waiter};
use super::{Thread, thread_error};
use crate::fiber::{self, Fiber, scheduler};
use boule_vm::class::Definition;
use boule_vm::{
    Builtin, Class, Gc, Result, Symbol, Trace, Unwind, Value, Vm, class, known_class, method, record, setup, sym,
};

class!(Thread::Mutex < Object, allocator = allocate_mutex);
class!(Thread::ConditionVariable < Object, allocator = allocate_condition);

setup!(|vm| {
    for name in ["Mutex", "ConditionVariable", "Queue", "SizedQueue"] {
        let class = vm.class(known_class!(Thread)).own_constant(Symbol::new(name)).and_then(|constant| constant.value);
        vm.define_constant(vm.class(Builtin::Object), name, class.unwrap_or_default());
    }
    for class in [known_class!(Thread::ConditionVariable), known_class!(Thread::Queue)] {
        vm.set_definition(vm.class(class), sym!("initialize_copy"), Some(Definition::Undefined));
    }
    Ok(())
});

#[derive(Default, Trace)]
pub struct Mutex {
    owner: Option<Gc<Fiber>>,
    waiting: Line,
}
record!(mut Mutex as "Mutex");

#[derive(Default, Trace)]
struct Condition {
    waiting: Line,
}
record!(mut Condition as "ConditionVariable");

pub fn new(vm: &Vm) -> Gc<Mutex> {
    Gc::new(vm, vm.class(known_class!(Thread::Mutex)), Mutex::default())
}

fn allocate_mutex(vm: &Vm, class: Class) -> Value {
    Gc::new(vm, class, Mutex::default()).into()
}

fn allocate_condition(vm: &Vm, class: Class) -> Value {
    Gc::new(vm, class, Condition::default()).into()
}

#[inline]
fn release(vm: &mut Vm, mutex: Gc<Mutex>) -> Result<()> {
    mutex.edit(vm).owner = None;
    if mutex.view(vm).waiting.is_empty() { Ok(()) } else { wake_waiter(vm, mutex) }
}

#[inline(never)]
fn wake_waiter(vm: &mut Vm, mutex: Gc<Mutex>) -> Result<()> {
    wait::wake_first(vm, mutex.into(), |vm| &mut mutex.edit(vm).waiting)
}

/// Unlocks what a dead thread still holds.
pub(super) fn release_all(vm: &mut Vm, thread: Gc<Thread>) {
    while let Some(mutex) = thread.edit(vm).mutexes.pop() {
        // There is nobody left to tell if a waiter's scheduler fails.
        let _ = release(vm, mutex);
    }
}

#[method(Thread::Mutex, "try_lock")]
pub fn try_lock(vm: &Vm, mutex: Gc<Mutex>) -> bool {
    let is_free = mutex.view(vm).owner.is_none();
    if is_free {
        take(vm, mutex, fiber::current(vm));
    }
    is_free
}

#[inline(always)]
fn take(vm: &Vm, mutex: Gc<Mutex>, fiber: Gc<Fiber>) {
    mutex.edit(vm).owner = Some(fiber);
    fiber.view(vm).thread.edit(vm).mutexes.push(mutex);
}

#[method(Thread::Mutex, "lock", "__lock")]
#[inline]
pub fn lock(vm: &mut Vm, mutex: Gc<Mutex>) -> Result<Gc<Mutex>> {
    let fiber = fiber::current(vm);
    if mutex.view(vm).owner.is_some() || fiber.view(vm).thread.view(vm).is_in_trap {
        wait_for_turn(vm, mutex, fiber)?;
    }
    take(vm, mutex, fiber);
    Ok(mutex)
}

/// Returns once the mutex is free.
#[inline(never)]
fn wait_for_turn(vm: &mut Vm, mutex: Gc<Mutex>, fiber: Gc<Fiber>) -> Result<()> {
    if fiber.view(vm).thread.view(vm).is_in_trap {
        return Err(thread_error(vm, "can't be called from trap context"));
    }
    match mutex.view(vm).owner {
        Some(owner) if owner == fiber => Err(thread_error(vm, "deadlock; recursive locking")),
        Some(owner) if owner.view(vm).thread == fiber.view(vm).thread && scheduler::of(vm, fiber).is_none() => {
            Err(thread_error(vm, "deadlock; lock already owned by another fiber belonging to the same thread"))
        }
        _ => wait_until_free(vm, mutex, Wait::Stuck),
    }
}

fn wait_until_free(vm: &mut Vm, mutex: Gc<Mutex>, wait: Wait) -> Result<()> {
    wait::until(vm, mutex.into(), wait, |vm| &mut mutex.edit(vm).waiting, |vm| mutex.view(vm).owner.is_none()).map(drop)
}

#[method(Thread::Mutex, "unlock", "__unlock")]
#[inline]
pub fn unlock(vm: &mut Vm, mutex: Gc<Mutex>) -> Result<Gc<Mutex>> {
    let fiber = fiber::current(vm);
    if mutex.view(vm).owner != Some(fiber) {
        return Err(not_owned(vm, mutex));
    }
    let held = &mut fiber.view(vm).thread.edit(vm).mutexes;
    if held.pop_if(|last| *last == mutex).is_none() {
        held.iter().rposition(|&other| other == mutex).map(|index| held.remove(index));
    }
    release(vm, mutex).map(|()| mutex)
}

#[cold]
fn not_owned(vm: &Vm, mutex: Gc<Mutex>) -> Unwind {
    let state = if mutex.view(vm).owner.is_some() { "locked by another thread/fiber" } else { "not locked" };
    thread_error(vm, format!("Attempt to unlock a mutex which is {state}"))
}

#[method(Thread::Mutex, "locked?")]
pub fn is_locked(vm: &Vm, mutex: Gc<Mutex>) -> bool {
    mutex.view(vm).owner.is_some()
}

#[method(Thread::Mutex, "owned?")]
pub fn is_owned(vm: &Vm, mutex: Gc<Mutex>) -> bool {
    mutex.view(vm).owner == Some(fiber::current(vm))
}

#[method(Thread::Mutex, "sleep")]
fn sleep(vm: &mut Vm, mutex: Gc<Mutex>, interval: Option<Value>) -> Result<Option<i64>> {
    let wait = Wait::for_interval(vm, interval, Wait::Stuck)?;
    unlock(vm, mutex)?;
    let pause = |vm: &mut Vm| match scheduler::current(vm) {
        Some(scheduler) => vm.send(scheduler, sym!("kernel_sleep"), &[interval.unwrap_or_default()]).map(|_| true),
        None => wait::sleep(vm, wait),
    };
    let (was_woken, seconds) = wait::timed(|| vm.ensure(pause, |vm| relock(vm, mutex)))?;
    Ok(was_woken.then_some(seconds))
}

/// The caller expects to hold the mutex however it leaves, so an interrupt waits until it does.
fn relock(vm: &mut Vm, mutex: Gc<Mutex>) -> Result<()> {
    super::uninterrupted(vm, |vm| {
        while !try_lock(vm, mutex) {
            wait_until_free(vm, mutex, Wait::Forever)?;
        }
        Ok(())
    })?;
    vm.poll()
}

#[method(Thread::ConditionVariable, "wait")]
fn wait_for_signal(vm: &mut Vm, condition: Gc<Condition>, mutex: Value, interval: Option<Value>) -> Result<Value> {
    let waiter = Waiter::current(vm);
    condition.edit(vm).waiting.push_back(waiter);
    let result = vm.send(mutex, sym!("sleep"), &[interval.unwrap_or_default()]);
    condition.edit(vm).waiting.retain(|&other| other != waiter);
    result
}

#[method(Thread::ConditionVariable, "signal")]
fn signal(vm: &mut Vm, condition: Gc<Condition>) -> Result<Gc<Condition>> {
    wait::wake_first(vm, condition.into(), |vm| &mut condition.edit(vm).waiting).map(|()| condition)
}

#[method(Thread::ConditionVariable, "broadcast")]
fn broadcast(vm: &mut Vm, condition: Gc<Condition>) -> Result<Gc<Condition>> {
    wait::wake_all(vm, condition.into(), |vm| &mut condition.edit(vm).waiting).map(|()| condition)
}

#[method(Thread::ConditionVariable, "marshal_dump")]
#[method(Thread::Queue, "marshal_dump")]
fn refuse_dump(vm: &Vm, object: Value) -> Result<()> {
    Err(vm.error(Builtin::TypeError, format!("can't dump {}", vm.class_name_of(object))))
}
